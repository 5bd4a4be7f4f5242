// Our own exp and tanh: they vectorise, need no C library, and are the same on every target.
#pragma once

#include "dialect/kernel/Expr.h"

namespace ingot {

Expr expandExp(Expr x);
/// Fermi's function, 1 / (1 + e^x).
Expr expandFermi(Expr x);
Expr expandTanh(Expr x);

} // namespace ingot
