#pragma once

#include "dialect/kernel/KernelOps.h"

#define GET_OP_CLASSES
#include "dialect/kernel/GpuOps.h.inc"
