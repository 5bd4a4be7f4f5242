// Operators that sum, rank or normalise along axes.

class Ingot_AxisOp<string mnemonic, list<Trait> traits = []> : Ingot_Op<mnemonic, traits> {
  let results = (outs Ingot_Tensor:$result);
  let hasVerifier = 1;
}

def Ingot_Reduction : Ingot_Enum<"Reduction", "sum, product, max or min",
  ["sum", "product", "max", "min"]>;

def Ingot_ReduceOp : Ingot_AxisOp<"reduce"> {
  let summary = "The sum, product, greatest or least of the elements along some axes";
  let description = [{
    The axes are listed in rising order, and the result lacks them. `max` and `min` keep any element
    type and pass over NaN; on `i1` they are "any" and "all". `sum` and `product` take floats, `i32`
    or `i64`, which wrap, or tensors quantised in 8 or 16 bits, each with its own scale.
  }];
  let arguments = (ins Ingot_Reduction:$kind, Ingot_Tensor:$input, Ingot_Naturals:$axes);
  let assemblyFormat = "$kind $input `axes` $axes" # signature;
}

def Ingot_CumSumOp : Ingot_AxisOp<"cumsum", [SameOperandsAndResultElementType]> {
  let summary = "The running sums along an axis";
  let description = [{
    On floats, `i32` or `i64`. An `exclusive` sum leaves out the element in its own place, and a
    `reverse` one starts from the end.
  }];
  let arguments = (ins Ingot_Tensor:$input, I64Attr:$axis, UnitAttr:$exclusive, UnitAttr:$reverse);
  let assemblyFormat =
      "$input `axis` $axis (`exclusive` $exclusive^)? (`reverse` $reverse^)?" # signature;
}

def Ingot_TopKOp : Ingot_AxisOp<"top_k", [AllElementTypesMatch<["input", "values"]>]> {
  let summary = "The greatest elements along an axis, and their indices";
  let description = [{
    Both results have `count` entries along the axis, from the greatest down, or with `least` from
    the least up. Equal elements keep their order, and NaN comes last. The indices are `i16`, `i32`
    or `i64`. A count of 1 gives arg-max and arg-min.
  }];
  let arguments = (ins Ingot_Tensor:$input, I64Attr:$axis, Ingot_Extent:$count, UnitAttr:$least);
  let results = (outs Ingot_Tensor:$values, ShapedTensorOf<[I16, I32, I64]>:$indices);
  let assemblyFormat = "$input `axis` $axis `count` custom<OneExtent>($count) (`least` $least^)?" # signature;
}

def Ingot_LogSoftmaxOp : Ingot_AxisOp<"log_softmax"> {
  let summary = "The logarithm of the softmax along the last axis";
  let description = [{
    On floats, or on values quantised in 8 bits. A quantised result has a scale of 1/16, and its
    zero point is its greatest value.
  }];
  let arguments = (ins Ingot_Tensor:$input);
  let assemblyFormat = "$input" # signature;
}

def Ingot_L2NormalizeOp : Ingot_AxisOp<"l2_normalize"> {
  let summary = "Divides by the Euclidean length along the last axis";
  let description = [{
    Floats are divided by at least `epsilon`. Values quantised in 8 bits give a result with a scale
    of 1/128 and the zero point in the middle of its range.
  }];
  let arguments = (ins Ingot_Tensor:$input, DefaultValuedAttr<F32Attr, "1e-6f">:$epsilon);
  let assemblyFormat = "$input (`epsilon` $epsilon^)?" # signature;
}

def Ingot_LocalResponseNormOp : Ingot_AxisOp<"local_response_norm"> {
  let summary = "`x / (bias + alpha * sum)^beta`, with the sum of the squares around `x`";
  let description = [{
    On floats. `radii` says for each axis how far the sum reaches on either side.
  }];
  let arguments = (ins Ingot_Tensor:$input, Ingot_Naturals:$radii, F32Attr:$bias, F32Attr:$alpha,
                       F32Attr:$beta);
  let assemblyFormat = "$input `radii` $radii `bias` $bias `alpha` $alpha `beta` $beta" # signature;
}
