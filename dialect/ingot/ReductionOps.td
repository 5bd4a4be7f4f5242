// Operators that combine elements along axes or over windows.

class Ingot_PoolOp<string mnemonic> : Ingot_Op<mnemonic, [SameOperandsAndResultElementType]> {
  let description = [{
    The input is `[batch, height, width, channels]`, float or quantised in 8 or 16 bits. `padding` is
    top, bottom, left and right; it is smaller than the window and does not count among the window's
    elements. The activation is one that clamps.
  }];
  let arguments = (ins Ingot_Tensor:$input, Ingot_Positives:$window, Ingot_Positives:$strides,
                       Ingot_Extents:$padding, Ingot_NoActivation:$activation);
  let results = (outs Ingot_Tensor:$result);
  let assemblyFormat = [{
    $input `window` $window `strides` $strides `padding` custom<Extents>($padding) (`activation` $activation^)?
  }] # signature;
  let hasVerifier = 1;
}

def Ingot_AveragePool2DOp : Ingot_PoolOp<"average_pool2d"> {
  let summary = "The mean of each window";
}

def Ingot_MaxPool2DOp : Ingot_PoolOp<"max_pool2d"> {
  let summary = "The greatest element of each window";
}

def Ingot_MeanOp : Ingot_Op<"mean"> {
  let summary = "The mean along some axes";
  let description = [{
    The axes are listed in rising order, and the result lacks them. The tensors are floats, or
    quantised in 8 or 16 bits, each with its own scale.
  }];
  let arguments = (ins Ingot_Tensor:$input, Ingot_Naturals:$axes);
  let results = (outs Ingot_Tensor:$result);
  let assemblyFormat = "$input `axes` $axes" # signature;
  let hasVerifier = 1;
}

def Ingot_SoftmaxOp : Ingot_Op<"softmax"> {
  let summary = "`exp(beta * x)`, divided by its sum along the last axis";
  let description = [{
    On floats, or from values quantised in 8 bits to 8 or 16 bits. A quantised result of n bits spans
    0 to 1: its scale is 2^-n and its zero point is its least value. From 16 bits the result
    has 16 bits, a scale of 2^-15 and a zero point of 0.
  }];
  let arguments = (ins Ingot_Tensor:$input, DefaultValuedAttr<F32Attr, "1.0">:$beta);
  let results = (outs Ingot_Tensor:$result);
  let assemblyFormat = "$input (`beta` $beta^)?" # signature;
  let hasVerifier = 1;
}
