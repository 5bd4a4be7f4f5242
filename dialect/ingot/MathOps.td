// Elementwise operators that come in many kinds.

def Ingot_UnaryKind : Ingot_Enum<"UnaryKind", "a function of one element",
  ["abs", "acos", "acosh", "asin", "asinh", "atan", "atanh", "ceil", "cos", "cosh", "elu", "erf",
   "exp", "expm1", "floor", "gelu", "gelu_tanh", "hard_swish", "leaky_relu", "log", "log1p", "neg",
   "not", "round", "rsqrt", "sign", "sin", "sinh", "softplus", "sqrt", "square", "tan"]>;

def Ingot_UnaryOp : Ingot_UnaryOp<"unary"> {
  let summary = "A function of each element";
  let description = [{
    | Kind | Result |
    |---|---|
    | `abs`, `neg`, `sign`, `square` | As named; also on plain integers, which wrap |
    | `ceil`, `floor`, `round` | A whole number; `round` takes ties to even |
    | `erf`, `exp`, `expm1`, `log`, `log1p`, `sqrt` | As in C |
    | `cos`, `sin`, `tan`, `cosh`, `sinh` | As in C |
    | `acos`, `asin`, `atan`, `acosh`, `asinh`, `atanh` | As in C |
    | `rsqrt`, `softplus` | `1 / sqrt(x)` and `log(1 + exp(x))` |
    | `elu`, `leaky_relu` | `x`, or below zero `alpha * (exp(x) - 1)` and `alpha * x` |
    | `gelu`, `gelu_tanh` | `x` times the normal distribution function, or its form with `tanh` |
    | `hard_swish` | `x * clamp(x + 3, 0, 6) / 6` |
    | `not` | On `i1` only |

    Otherwise both tensors are floats, or quantised in one type of 8 or 16 bits.
  }];
  let arguments = (ins Ingot_UnaryKind:$kind, Ingot_Tensor:$input,
                       DefaultValuedAttr<F32Attr, "1.0">:$alpha);
  let assemblyFormat = "$kind $input (`alpha` $alpha^)?" # signature;
}

def Ingot_BinaryKind : Ingot_Enum<"BinaryKind", "a function of two elements",
  ["and", "atan2", "bit_and", "bit_or", "bit_xor", "div", "floor_div", "floor_mod", "hypot", "or",
   "pow", "prelu", "shift_left", "shift_right", "squared_difference", "trunc_mod"]>;

def Ingot_BinaryOp : Ingot_BinaryOp<"binary"> {
  let summary = "A function of each pair of elements";
  let description = [{
    | Kind | Result |
    |---|---|
    | `and`, `or` | On `i1` only |
    | `atan2`, `hypot` | As in C; on floats only |
    | `bit_and`, `bit_or`, `bit_xor` | On plain integers only |
    | `div` | `lhs / rhs`; plain integers truncate |
    | `floor_div`, `floor_mod` | The quotient rounded down, and the remainder, which has the sign of `rhs` |
    | `pow` | `lhs` to the power `rhs`, with the special values of C's `pow` |
    | `prelu` | `lhs`, or below zero `lhs * rhs` |
    | `shift_left`, `shift_right` | On plain integers only. A count that is negative or too great shifts all bits out; `shift_right` keeps the sign |
    | `squared_difference` | `(lhs - rhs)^2` |
    | `trunc_mod` | The remainder that has the sign of `lhs` |

    The operands broadcast as in NumPy. All three tensors are floats, or of one plain integer type,
    which wraps, or quantised in 8 or 16 bits. Dividing a plain integer or a quantised value by zero
    fails the run. The activation is one that clamps.
  }];
  let arguments = (ins Ingot_BinaryKind:$kind, Ingot_Tensor:$lhs, Ingot_Tensor:$rhs,
                       Ingot_NoActivation:$activation);
  let assemblyFormat = "$kind $lhs `,` $rhs (`activation` $activation^)?" # signature;
  let hasVerifier = 1;
}

def Ingot_Comparison : Ingot_Enum<"Comparison", "a relation between two elements",
  ["equal", "not_equal", "less", "less_equal", "greater", "greater_equal"]>;

def Ingot_CompareOp : Ingot_BinaryOp<"compare"> {
  let summary = "Compares elements";
  let description = [{
    The operands broadcast as in NumPy, and the result is `i1`. They have one element type, or are
    quantised in 8 or 16 bits, each with its own scale. Quantised values are rounded to multiples of
    1/256 first, as in TFLite. Only `not_equal` holds of NaN.
  }];
  let arguments = (ins Ingot_Comparison:$kind, Ingot_Tensor:$lhs, Ingot_Tensor:$rhs);
  let assemblyFormat = "$kind $lhs `,` $rhs" # signature;
  let hasVerifier = 1;
}

def Ingot_SelectOp : Ingot_Op<"select", [AllElementTypesMatch<["chosen", "other", "result"]>]> {
  let summary = "`chosen` where the condition holds, and `other` elsewhere";
  let description = [{ The three operands broadcast as in NumPy. }];
  let arguments = (ins ShapedTensorOf<[I1]>:$condition, Ingot_Tensor:$chosen,
                       Ingot_Tensor:$other);
  let results = (outs Ingot_Tensor:$result);
  let assemblyFormat = "$condition `,` $chosen `,` $other" # signature;
}
