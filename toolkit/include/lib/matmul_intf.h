#include <kernel_operator.h>

#include "ascendc/lib/matmul/registration.h"
