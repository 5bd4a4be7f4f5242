// Operators that choose elements by index, or add a border.

def Ingot_Indices : ShapedTensorOf<[I16, I32, I64]>;

class Ingot_IndexingOp<string mnemonic, list<string> sameElements>
    : Ingot_Op<mnemonic, [AllElementTypesMatch<!listconcat(sameElements, ["result"])>]> {
  let results = (outs Ingot_Tensor:$result);
}

def Ingot_GatherOp : Ingot_IndexingOp<"gather", ["input"]> {
  let summary = "Reads slices at given positions";
  let description = [{
    The last axis of `indices` holds a position along as many neighbouring axes of the input,
    starting at `axis`. Both operands start with `batch_rank` equal axes. With b for those,
    `result[b, o, n, i] = input[b, o, indices[b, n], i]`. A position outside the input fails the run.
  }];
  let arguments = (ins Ingot_Tensor:$input, Ingot_Indices:$indices, I64Attr:$axis,
                       DefaultValuedAttr<I64Attr, "0">:$batch_rank);
  let assemblyFormat = "$input `at` $indices `axis` $axis" # signature;
}

def Ingot_ScatterOp : Ingot_IndexingOp<"scatter", ["input", "updates"]> {
  let summary = "Writes slices at given positions";
  let description = [{
    The last axis of `indices` holds a position along as many of the input's first axes. The result
    is the input after `input[indices[n], i] = updates[n, i]`, in order of n. With `accumulate`,
    stored values are added: integers wrap, and `i1` is or-ed. A position outside the input fails
    the run.
  }];
  let arguments = (ins Ingot_Tensor:$input, Ingot_Indices:$indices, Ingot_Tensor:$updates,
                       UnitAttr:$accumulate);
  let assemblyFormat = "$updates `into` $input `at` $indices" # signature;
}

def Ingot_DynamicSliceOp : Ingot_IndexingOp<"dynamic_slice", ["input"]> {
  let summary = "A block whose place is known only at run time";
  let description = [{
    `result[i] = input[begin + i]`, and the result's shape is `sizes`. A block that reaches outside
    the input fails the run.
  }];
  let arguments = (ins Ingot_Tensor:$input, Ingot_Indices:$begin, Ingot_Extents:$sizes);
  let assemblyFormat = "$input `begin` $begin `sizes` custom<Extents>($sizes)" # signature;
}

def Ingot_UpdateSliceOp : Ingot_IndexingOp<"update_slice", ["input", "update"]> {
  let summary = "Replaces a block whose place is known only at run time";
  let description = [{
    The result is the input after `input[begin + i] = update[i]`. `begin` is first clamped, so that
    the block lies inside the input.
  }];
  let arguments = (ins Ingot_Tensor:$input, Ingot_Indices:$begin, Ingot_Tensor:$update);
  let assemblyFormat = "$update `into` $input `begin` $begin" # signature;
}

def Ingot_OneHotOp : Ingot_IndexingOp<"one_hot", ["on", "off"]> {
  let summary = "Marks each index along a new last axis";
  let description = [{
    `result[n, i]` is `on` where `indices[n] = i`, and `off` elsewhere. Both have rank 0.
  }];
  let arguments = (ins Ingot_Indices:$indices, Ingot_Tensor:$on, Ingot_Tensor:$off, Ingot_Extent:$depth);
  let assemblyFormat = "$indices `,` $on `,` $off `depth` custom<OneExtent>($depth)" # signature;
}

def Ingot_PadWithOp : Ingot_IndexingOp<"pad_with", ["input", "value"]> {
  let summary = "Surrounds a tensor with a value";
  let description = [{ The value has rank 0. }];
  let arguments = (ins Ingot_Tensor:$input, Ingot_Tensor:$value, Ingot_Extents:$before,
                       Ingot_Extents:$after);
  let assemblyFormat = "$input `,` $value `before` custom<Extents>($before) `after` custom<Extents>($after)" # signature;
}

def Ingot_MirrorPadOp : Ingot_IndexingOp<"mirror_pad", ["input"]> {
  let summary = "Surrounds a tensor with its mirror images";
  let description = [{
    Two elements before `a b c` are `c b`, or with `repeat_edge`, `b a`. A border is at most one
    image wide.
  }];
  let arguments = (ins Ingot_Tensor:$input, Ingot_Extents:$before, Ingot_Extents:$after,
                       UnitAttr:$repeat_edge);
  let assemblyFormat = "$input `before` custom<Extents>($before) `after` custom<Extents>($after)" # signature;
}

def Ingot_Interpolation : Ingot_Enum<"Interpolation", "nearest or bilinear",
  ["nearest", "bilinear"]>;

def Ingot_ResizeOp : Ingot_IndexingOp<"resize", ["input"]> {
  let summary = "Gives images another height and width";
  let description = [{
    The input is `[batch, height, width, channels]`. Position i of the result is position
    `i * old / new` of the input; `align_corners` takes one from both extents, and `half_pixel`
    measures from the centres of pixels. `nearest` rounds down, or with `align_corners` to the
    nearest. `bilinear` works on stored values: in `f32` for floats and `ui8`, and with positions
    in units of 1/1024 for `i8` and `i16`.
  }];
  let arguments = (ins Ingot_Tensor:$input, Ingot_Interpolation:$interpolation,
                       Ingot_PositiveExtents:$size, UnitAttr:$align_corners, UnitAttr:$half_pixel);
  let assemblyFormat = "$interpolation $input `to` custom<Extents>($size)" # signature;
}
