// The ops that only a CPU's generators create. dialect/CMakeLists.txt lists their names.
include "dialect/kernel/KernelOps.td"

def Kernel_PrefetchOp : Kernel_Op<"prefetch"> {
  let summary = "Starts to bring an element into the cache; the offset may be out of range";
  let arguments = (ins Kernel_Buffer:$buffer, Index:$offset);
  let assemblyFormat = "$buffer `[` $offset `]` attr-dict `:` type($buffer)";
}

def Kernel_AdvanceOp : Kernel_Op<"advance"> {
  let summary = "Makes a history's ring drop its oldest rows for the `added` that follow them";
  let description = [{ The history has `rows` rows of `width` bytes. scalar.h lays the ring out. }];
  let arguments = (ins Kernel_Buffer:$ring, Index:$added, I64Attr:$rows, I64Attr:$width);
  let assemblyFormat = "operands attr-dict `:` type($ring)";
}

def Kernel_ShuffleOp : Kernel_Op<"shuffle", [Pure, SameOperandsAndResultType]> {
  let summary = "Lane i is lane `picks[i]` of the two operands, counted one after the other";
  let arguments = (ins FixedVectorOfRankAndType<[1], [F32, I32]>:$first,
                       FixedVectorOfRankAndType<[1], [F32, I32]>:$second, DenseI64ArrayAttr:$picks);
  let results = (outs FixedVectorOfRankAndType<[1], [F32, I32]>:$result);
  let assemblyFormat = "$first `,` $second $picks attr-dict `:` type($result)";
  let hasVerifier = 1;
}

def Kernel_NarrowDotOp : Kernel_Op<"narrow_dot", [Pure]> {
  let summary = "`kernel.dot` of bytes, with partial sums of 16 bits";
  let description = [{
    The operands are one or two pairs of factors, and then the addend. The products in the low
    halves of a lane, of all the pairs together, must add up to a signed 16-bit integer, as must
    those of each pair. The same holds for the high halves.
  }];
  let arguments = (ins Variadic<Kernel_Int>:$operandList);
  let results = (outs Kernel_Int:$result);
  let assemblyFormat = "$operandList attr-dict `:` functional-type(operands, results)";
  let hasVerifier = 1;
}

def Kernel_LoadWordsOp : Kernel_Op<"load_words", [MemoryEffects<[MemRead]>]> {
  let summary = "`kernel.load_word` for each lane, one word after another";
  let arguments = (ins Kernel_Buffer:$buffer, Index:$offset);
  let results = (outs FixedVectorOfRankAndType<[1], [I32]>:$result);
  let assemblyFormat = "$buffer `[` $offset `]` attr-dict `:` type($buffer) `->` type($result)";
}

def Kernel_LaneDotOp : Kernel_Op<"lane_dot", [Pure, SameOperandsAndResultType]> {
  let summary = "`kernel.mul_add` or a signed `kernel.dot`, with one lane of `lhs` for all lanes";
  let description = [{
    With a `group` of 2, the first half of `rhs`'s 16-bit integers multiply the low half of that
    lane, one for each lane of the result, and the others its high half.
  }];
  let arguments = (ins Kernel_Vector:$lhs, Kernel_Vector:$rhs, Kernel_Vector:$addend,
                       I64Attr:$group, I64Attr:$lane);
  let results = (outs Kernel_Vector:$result);
  let assemblyFormat = "operands attr-dict `:` type($result)";
}

def Kernel_HalfDotOp : Kernel_Op<"half_dot", [Pure, SameOperandsAndResultType]> {
  let summary = "Adds to each lane a product of 16-bit integers, from one half of each vector";
  let arguments = (ins Kernel_Vector:$lhs, Kernel_Vector:$rhs, Kernel_Vector:$addend, I64Attr:$half);
  let results = (outs Kernel_Vector:$result);
  let assemblyFormat = "operands attr-dict `:` type($result)";
}

def Kernel_MatrixDotOp : Kernel_Op<"matrix_dot", [Pure, SameOperandsAndResultType]> {
  let summary = "Adds to lane `2 * i + j` the products of half i of `lhs` and half j of `rhs`";
  let description = [{ Each half is eight signed bytes. }];
  let arguments = (ins Kernel_Vector:$lhs, Kernel_Vector:$rhs, Kernel_Vector:$addend);
  let results = (outs Kernel_Vector:$result);
  let assemblyFormat = "operands attr-dict `:` type($result)";
}

def Kernel_F16DotOp : Kernel_Op<"f16_dot", [Pure, SameOperandsAndResultType]> {
  let summary = "On vectors that hold two f16 in each lane: `lhs[element] * rhs + addend`, in f16";
  let arguments = (ins Kernel_Vector:$lhs, Kernel_Vector:$rhs, Kernel_Vector:$addend,
                       I64Attr:$element);
  let results = (outs Kernel_Vector:$result);
  let assemblyFormat = "operands attr-dict `:` type($result)";
}

def Kernel_WidenF16Op : Kernel_Op<"widen_f16", [Pure]> {
  let summary = "The f16 in one half of such a vector, as floats";
  let arguments = (ins FixedVectorOfRankAndType<[1], [I32]>:$value, I64Attr:$half);
  let results = (outs FixedVectorOfRankAndType<[1], [F32]>:$result);
  let assemblyFormat = "operands attr-dict `:` functional-type(operands, results)";
}

def Kernel_BF16DotOp : Kernel_Op<"bf16_dot", [Pure, AllTypesMatch<["addend", "result"]>]> {
  let summary = "Adds the products of the two bf16 in each lane; subnormals may count as zero";
  let arguments = (ins Kernel_Int:$lhs, Kernel_Int:$rhs, Kernel_Float:$addend);
  let results = (outs Kernel_Float:$result);
  let assemblyFormat = "operands attr-dict `:` functional-type(operands, results)";
}

// AMX has eight tiles of up to 16 rows of 16 words: 0 to 3 for sums, 4 and 5 for the left operand,
// and 6 and 7 for the right. `tiles` is memory for them all, where the portable definitions work.

def Kernel_TileSetUpOp : Kernel_Op<"tile_set_up"> {
  let summary = "Gives the tiles their rows and their depth in words, until `kernel.tile_release`";
  let arguments = (ins Index:$rows, I64Attr:$depth);
  let assemblyFormat = "operands attr-dict";
}

def Kernel_TileReleaseOp : Kernel_Op<"tile_release"> {
  let summary = "Ends the use of the tiles";
  let assemblyFormat = "attr-dict";
}

def Kernel_TileClearOp : Kernel_Op<"tile_clear"> {
  let summary = "Makes a tile zero";
  let arguments = (ins Kernel_Buffer:$tiles, I64Attr:$tile);
  let assemblyFormat = "operands attr-dict `:` type(operands)";
}

def Kernel_TileLoadOp : Kernel_Op<"tile_load"> {
  let summary = "Reads a tile, of the size that was set up, from rows that are `stride` bytes apart";
  let arguments = (ins Kernel_Buffer:$tiles, Kernel_Buffer:$buffer, Index:$offset, Index:$stride,
                       Index:$rows, I64Attr:$words, I64Attr:$tile);
  let assemblyFormat = "operands attr-dict `:` type($tiles) `,` type($buffer)";
}

def Kernel_TileDotOp : Kernel_Op<"tile_dot"> {
  let summary = "Adds the product of tiles `4 + tile / 2` and `6 + tile % 2` to a tile of sums";
  let description = [{ Words multiply as in `kernel.dot` of bytes, or for floats `kernel.bf16_dot`. }];
  let arguments = (ins Kernel_Buffer:$tiles, Index:$rows, I64Attr:$depth, I64Attr:$tile);
  let assemblyFormat = "operands attr-dict `:` type($tiles)";
}

def Kernel_TileStoreOp : Kernel_Op<"tile_store"> {
  let summary = "Brings a tile's place in `tiles` up to date";
  let arguments = (ins Kernel_Buffer:$tiles, I64Attr:$tile);
  let assemblyFormat = "operands attr-dict `:` type(operands)";
}

def Kernel_RowDotsOp : Kernel_Op<"row_dots", [MemoryEffects<[MemRead]>,
                                              AllTypesMatch<["addend", "result"]>]> {
  let summary = "Adds to each lane the products of two rows of `4 * groups` signed bytes";
  let description = [{
    All lanes take the same row of `lhs`. Their rows of `rhs` follow each other.
  }];
  let arguments = (ins Kernel_Buffer:$lhs, Index:$lhs_offset, Kernel_Buffer:$rhs, Index:$rhs_offset,
                       FixedVectorOfRankAndType<[1], [I32]>:$addend, I64Attr:$groups);
  let results = (outs FixedVectorOfRankAndType<[1], [I32]>:$result);
  let assemblyFormat = "operands attr-dict `:` type($lhs) `,` type($rhs) `,` type($result)";
}

def Kernel_ShareOp : Kernel_Op<"share", [RecursiveMemoryEffects, SingleBlock, NoTerminator]> {
  let summary = "Runs its body on ranges that together cover the tasks, on any threads";
  let description = [{
    The body takes the first task of a range and the one after its last. `operators` names the
    source operators that are computed.
  }];
  let arguments = (ins I64Attr:$tasks, StrAttr:$operators);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = "`tasks` $tasks `for` $operators attr-dict-with-keyword $region";
  let hasVerifier = 1;
}
