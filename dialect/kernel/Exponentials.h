// Our own exp and tanh: they vectorise, need no C library, and are the same on every target.
#pragma once

#include "dialect/kernel/Expr.h"

namespace ingot {

Expr expandExp(Expr x);
Expr expandTanh(Expr x);

} // namespace ingot
