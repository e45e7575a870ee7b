#include <base/dlog_pub.h>
