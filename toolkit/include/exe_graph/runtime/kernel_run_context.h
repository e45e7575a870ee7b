#include <exe_graph/runtime/extended_kernel_context.h>
