// Operators that move elements and do not change them.

def Ingot_ConstantOp : Ingot_Op<"constant"> {
  let summary = "A tensor known at compile time";
  let description = [{
    The value is written in the storage type, which for `i1` is `ui8`. Where the result's type is
    another, it follows `as`.
  }];
  let arguments = (ins ElementsAttr:$value);
  let results = (outs Ingot_Weights:$result);
  let assemblyFormat = "attr-dict $value `` custom<ConstantType>(ref($value), type($result))";
  let hasVerifier = 1;
}

def Ingot_ParameterOp : Ingot_Op<"parameter"> {
  let summary = "Float weights that the user may replace";
  let description = [{
    `--parameter` makes these of constants. The compiler numbers them, in `slot`.
  }];
  let arguments = (ins StrAttr:$name, ElementsAttr:$value, DefaultValuedAttr<I64Attr, "0">:$slot);
  let results = (outs Ingot_Tensor:$result);
  let assemblyFormat = "$name attr-dict $value `` custom<ConstantType>(ref($value), type($result))";
  let hasVerifier = 1;
}

class Ingot_MovementOp<string mnemonic> : Ingot_Op<mnemonic, [SameOperandsAndResultElementType]> {
  let results = (outs Ingot_Tensor:$result);
  let hasFolder = 1;
}

def Ingot_ReshapeOp : Ingot_MovementOp<"reshape"> {
  let summary = "The same elements in row-major order, under another shape";
  let description = [{ The number of elements does not change. }];
  let arguments = (ins Ingot_Tensor:$input, Ingot_Extents:$shape);
  let assemblyFormat = "$input `to` custom<Extents>($shape)" # signature;
}

def Ingot_TransposeOp : Ingot_MovementOp<"transpose"> {
  let summary = "Reorders axes";
  let description = [{ Axis i of the result is axis `order[i]` of the input. }];
  let arguments = (ins Ingot_Tensor:$input, Ingot_Naturals:$order);
  let assemblyFormat = "$input `order` $order" # signature;
}

def Ingot_SliceOp : Ingot_MovementOp<"slice"> {
  let summary = "Evenly spaced elements along each axis";
  let description = [{
    `result[i] = input[begin + i * steps]`, and the result's shape is `sizes`. A step may be
    negative. Every index lies inside the input.
  }];
  let arguments = (ins Ingot_Tensor:$input, Ingot_Extents:$begin, Ingot_Extents:$sizes,
                       Ingot_Signed:$steps);
  let assemblyFormat = "$input `begin` custom<Extents>($begin) `sizes` custom<Extents>($sizes) `steps` $steps" # signature;
}

def Ingot_PadOp : Ingot_MovementOp<"pad"> {
  let summary = "Surrounds a tensor with zeros";
  let description = [{ A quantised tensor is padded with its zero point. }];
  let arguments = (ins Ingot_Tensor:$input, Ingot_Extents:$before, Ingot_Extents:$after);
  let assemblyFormat = "$input `before` custom<Extents>($before) `after` custom<Extents>($after)" # signature;
}

def Ingot_TileOp : Ingot_MovementOp<"tile"> {
  let summary = "Repeats a tensor along each axis";
  let description = [{
    `result[i] = input[i mod shape]`, exactly, for every element type. There is a multiple for each
    axis, and it may be 0.

    ```mlir
    func.func @main(%x: tensor<2x3xi64> {ingot.name = "x"}) -> (tensor<4x9xi64> {ingot.name = "y"}) {
      %y = ingot.tile %x multiples [2, 3] : (tensor<2x3xi64>) -> tensor<4x9xi64>
      return %y : tensor<4x9xi64>
    }
    ```
  }];
  let arguments = (ins Ingot_Tensor:$input, Ingot_Extents:$multiples);
  let assemblyFormat = "$input `multiples` custom<Extents>($multiples)" # signature;
}

def Ingot_ConcatOp : Ingot_Op<"concat"> {
  let summary = "Joins tensors along an axis";
  let description = [{
    The parts differ in shape only along `axis`. A part that is quantised in 8 bits may have another
    scale than the result, and is then rescaled in `f32`.
  }];
  let arguments = (ins Variadic<Ingot_Tensor>:$parts, I64Attr:$axis);
  let results = (outs Ingot_Tensor:$result);
  let assemblyFormat = "$parts `axis` $axis" # signature;
  let hasVerifier = 1;
  let hasFolder = 1;
}
