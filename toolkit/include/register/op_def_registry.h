#pragma once

// Kernels reach this through headers that they share with the host, and need nothing of it.
#ifndef NPUSIM_ASCEND_C
#include <register/op_def.h>
#endif
