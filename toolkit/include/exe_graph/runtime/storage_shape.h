#include <exe_graph/runtime/shape.h>
