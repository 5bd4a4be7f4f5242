// Operators that sum products.

class Ingot_ProductOp<string mnemonic> : Ingot_Op<mnemonic> {
  let results = (outs Ingot_Tensor:$result);
  let hasVerifier = 1;
  string weighted = "$input `,` $weights (`bias` $bias^)?";
  string rounded = " (`rounding` $rounding^)?";
}

class Ingot_ConvolutionOp<string mnemonic> : Ingot_ProductOp<mnemonic> {
  let arguments = (ins Ingot_Tensor:$input, Ingot_Weights:$weights, Optional<Ingot_Tensor>:$bias,
                       Ingot_Positives:$strides, Ingot_Positives:$dilations,
                       Ingot_Extents:$padding, Ingot_NoActivation:$activation,
                       Ingot_RoundTwice:$rounding, Ingot_Symmetric:$input_quantization);
  let assemblyFormat = weighted # [{
    `strides` $strides `dilations` $dilations `padding` custom<Extents>($padding) (`activation` $activation^)?
  }] # rounded # " (`input_quantization` $input_quantization^)?" # signature;
}

def Ingot_Conv2DOp : Ingot_ConvolutionOp<"conv2d"> {
  let summary = "A dense or grouped convolution";
  let description = [{
    The input is `[batch, height, width, channels]` and the weights are
    `[outputs, height, width, channels / groups]`. `padding` is top, bottom, left and right, and adds
    zeros. Types and rounding are as in `ingot.fully_connected`, except that a hybrid convolution
    quantises each image of the batch as a whole.
  }];
}

def Ingot_DepthwiseConv2DOp : Ingot_ConvolutionOp<"depthwise_conv2d"> {
  let summary = "Convolves each channel on its own";
  let description = [{
    As `ingot.conv2d`, with weights of shape `[1, height, width, channels * multiplier]`. Output
    channel `c * multiplier + m` reads input channel `c`.
  }];
}

def Ingot_Conv3DOp : Ingot_ConvolutionOp<"conv3d"> {
  let summary = "A convolution of volumes";
  let description = [{
    As `ingot.conv2d`, with an axis of depth before the height in the input, the weights, the strides
    and the dilations. `padding` starts with the front and the back.
  }];
}

def Ingot_TransposeConv2DOp : Ingot_ProductOp<"transpose_conv2d"> {
  let summary = "Spreads each pixel over a window of the result";
  let description = [{
    Row `i` of the input and row `k` of the weights add to row `i * stride + k - offset` of the
    result, and columns likewise. `size` is the result's height and width. Layouts, types and
    rounding are as in `ingot.conv2d`, without groups.
  }];
  let arguments = (ins Ingot_Tensor:$input, Ingot_Weights:$weights, Optional<Ingot_Tensor>:$bias,
                       Ingot_Positives:$strides, Ingot_Naturals:$offsets, Ingot_PositiveExtents:$size,
                       Ingot_NoActivation:$activation, Ingot_RoundTwice:$rounding,
                       Ingot_Symmetric:$input_quantization);
  let assemblyFormat = weighted # [{
    `strides` $strides `offsets` $offsets `size` custom<Extents>($size) (`activation` $activation^)?
  }] # rounded # " (`input_quantization` $input_quantization^)?" # signature;
}

def Ingot_FullyConnectedOp : Ingot_ProductOp<"fully_connected"> {
  let summary = "`input * transpose(weights) + bias`";
  let description = [{
    The input is `[..., depth]`, the weights `[outputs, depth]` and the bias `[outputs]`. The
    activation is one that clamps.

    | Input | Weights | Bias | Result |
    |---|---|---|---|
    | float | float | float | float |
    | float | quantised `i8`, zero point 0 | float | float |
    | quantised, 8 bits | quantised, 8 bits | `i32` | quantised in 8 or 16 bits, or the sums in `i32` |
    | quantised `i16` | quantised, 8 or 16 bits | `i32` or `i64` | quantised in 8 or 16 bits, or the sums in `i32` |

    The second row is *hybrid*: in each run every row of the input is quantised to 8 bits, as
    `input_quantization` says. Quantised weights may have a scale for each output, and have one zero
    point. An integer bias is in units of the input's scale times the weights'.

    `rounding` says how a sum is brought to the result's scale: `twice`, `once` or `coarse`, which
    [numerics.md](numerics.md) defines. `twice` sums in 32 bits, so it takes no `i64` bias.
  }];
  let arguments = (ins Ingot_Tensor:$input, Ingot_Weights:$weights, Optional<Ingot_Tensor>:$bias,
                       Ingot_NoActivation:$activation, Ingot_RoundTwice:$rounding,
                       Ingot_Symmetric:$input_quantization);
  let assemblyFormat = weighted # " (`activation` $activation^)?" # rounded
                     # " (`input_quantization` $input_quantization^)?" # signature;
}

def Ingot_BlockMatMulOp : Ingot_ProductOp<"block_matmul"> {
  let summary = "`input * transpose(weights)`, for weights that are quantised in blocks";
  let description = [{
    The input is `[..., depth]`, of floats. The weights are `[outputs, depth]`, of `i8`. Each row of
    them divides into equal blocks, and the floats `scales` and `zeros` are `[outputs, blocks]`. A
    weight stands for `(weight - zero) * scale`.

    Constant weights in blocks of a multiple of 16 are stored in 2, 4 or 8 bits, the fewest that
    hold them all. Under `may_round`, a target may round each block of the input to 8 bits.
  }];
  let arguments = (ins Ingot_Tensor:$input, ShapedTensorOf<[I8]>:$weights, Ingot_Tensor:$scales,
                       Optional<Ingot_Tensor>:$zeros, UnitAttr:$may_round);
  let assemblyFormat = "$input `,` $weights `scales` $scales (`zeros` $zeros^)?" # signature;
}

def Ingot_MatrixForm : Ingot_Enum<"MatrixForm", "plain, transposed or adjugate",
  ["plain", "transposed", "adjugate"]>;
def Ingot_PlainMatrix : DefaultValuedAttr<Ingot_MatrixForm, "::ingot::MatrixForm::Plain">;

def Ingot_BatchMatMulOp : Ingot_ProductOp<"batch_matmul"> {
  let summary = "Multiplies stacks of matrices";
  let description = [{
    The last two axes of each operand hold a matrix, and the axes before them broadcast as in NumPy.
    Types and rounding are as in `ingot.fully_connected`, with `rhs` as the weights, which may have
    a scale for each column of the result.

    An operand may first be `transposed` (TFLite's `adj_x` and `adj_y`), or replaced by its
    `adjugate`, the transpose of its cofactors (Arm NN's "adjoint"). An adjugate needs square float
    matrices of at most 64 rows, which may be singular.

    An operand marked `channels_last` has Arm NN's NHWC or NDHWC layout: its matrix lies in the two
    axes before the last, and the last counts as its innermost batch axis. If either operand is so
    marked, the result has that layout too.

    ```mlir
    func.func @main(%q: tensor<4x8x16xf32> {ingot.name = "q"}, %k: tensor<10x16xf32> {ingot.name = "k"})
        -> (tensor<4x8x10xf32> {ingot.name = "scores"}) {
      %scores = ingot.batch_matmul %q, %k transposed
          : (tensor<4x8x16xf32>, tensor<10x16xf32>) -> tensor<4x8x10xf32>
      return %scores : tensor<4x8x10xf32>
    }
    ```
  }];
  let arguments = (ins Ingot_Tensor:$lhs, Ingot_Weights:$rhs,
                       Ingot_PlainMatrix:$lhs_form, Ingot_PlainMatrix:$rhs_form,
                       Ingot_RoundTwice:$rounding, Ingot_Symmetric:$input_quantization,
                       UnitAttr:$lhs_channels_last, UnitAttr:$rhs_channels_last);
  let assemblyFormat = [{
    $lhs (`channels_last` $lhs_channels_last^)? ($lhs_form^)? `,`
    $rhs (`channels_last` $rhs_channels_last^)? ($rhs_form^)?
  }] # rounded # " (`input_quantization` $input_quantization^)?" # signature;
}
