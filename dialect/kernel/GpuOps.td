// The ops that only some GPUs do well. dialect/CMakeLists.txt lists their names.
//
// A warp is 32 neighbouring items. Its matrices lie in local memory, in rows of `pitch` bytes.
include "dialect/kernel/KernelOps.td"

def Kernel_Fragment : FixedVectorOfLengthAndType<[4], [I32]>;

def Kernel_SwizzleOp : Kernel_Op<"swizzle", [Pure]> {
  let summary = "Where a byte of such a matrix lies";
  let description = [{
    A row's chunks of 16 bytes are permuted, so that those of a column fall into different banks.
    The pattern repeats after 8 rows. `pitch` is a power of two.
  }];
  let arguments = (ins Index:$row, Index:$column, I64Attr:$pitch);
  let results = (outs Index:$result);
  let assemblyFormat = "operands attr-dict";
}

def Kernel_CopyAsyncOp : Kernel_Op<"copy_async"> {
  let summary = "Starts to copy 16 aligned bytes to local memory, or else fills them with a word";
  let arguments = (ins Kernel_Buffer:$source, Index:$from, Kernel_Buffer:$scratch, Index:$to,
                       I1:$condition, I64Attr:$fill);
  let assemblyFormat = "operands attr-dict `:` type($source) `,` type($scratch)";
}

def Kernel_CommitCopiesOp : Kernel_Op<"commit_copies"> {
  let summary = "Makes one batch of the copies that the item has started since the last";
  let assemblyFormat = "attr-dict";
}

def Kernel_AwaitCopiesOp : Kernel_Op<"await_copies"> {
  let summary = "Waits for all of the item's batches but the last `pending`";
  let arguments = (ins I64Attr:$pending);
  let assemblyFormat = "attr-dict";
}

def Kernel_LoadFragmentOp : Kernel_Op<"load_fragment", [MemoryEffects<[MemRead]>]> {
  let summary = "An item's share of 16 rows of 32 bytes, as an operand for `kernel.mma`";
  let description = [{
    The rows start at byte `first` of the memory, which must not change until the fragment's last
    use. `form` is 0 for the left operand, 1 for a right one whose rows lie along the depth, and 2
    for one of halves whose rows lie across it.
  }];
  let arguments = (ins Kernel_Buffer:$scratch, Index:$first, Index:$column, I64Attr:$pitch,
                       I64Attr:$form);
  let results = (outs Kernel_Fragment:$result);
  let assemblyFormat = "operands attr-dict `:` type($scratch) `->` type($result)";
}

def Kernel_FillFragmentOp : Kernel_Op<"fill_fragment", [Pure]> {
  let summary = "A fragment whose bytes are all alike";
  let arguments = (ins I64Attr:$word);
  let results = (outs Kernel_Fragment:$result);
  let assemblyFormat = "attr-dict `:` type($result)";
}

def Kernel_MmaOp : Kernel_Op<"mma", [MemoryEffects<[MemRead]>, AllTypesMatch<["addend", "result"]>]> {
  let summary = "Adds the product of two fragments to 16 by 16 sums, which a warp shares";
  let description = [{
    Lane `4 * a + 2 * b + c` of item `4 * g + t` is row `8 * b + g` and column `8 * a + 2 * t + c`.
    `types` is "f16", or for bytes, whose sums wrap, two of "u8" and "s8" as in "u8_s8".
  }];
  let arguments = (ins Kernel_Buffer:$scratch, Kernel_Fragment:$lhs, Kernel_Fragment:$rhs,
                       FixedVectorOfLengthAndType<[8], [F32, I32]>:$addend, StrAttr:$types);
  let results = (outs Kernel_Vector:$result);
  let assemblyFormat = "operands attr-dict `:` functional-type(operands, results)";
}

def Kernel_ScaleFragmentOp : Kernel_Op<"scale_fragment", [Pure, AllTypesMatch<["sums", "result"]>]> {
  let summary = "Multiplies an item's sums by a factor for each of its two rows";
  let arguments = (ins FixedVectorOfLengthAndType<[8], [F32]>:$sums, F32:$upper, F32:$lower);
  let results = (outs Kernel_Vector:$result);
  let assemblyFormat = "operands attr-dict `:` type($result)";
}

def Kernel_TurnsOp : Kernel_Op<"turns", [SingleBlock, NoTerminator]> {
  let summary = "Deals out the numbers below `count` to the work-groups, which run the body on them";
  let description = [{
    Each `width` turns are a wave, which starts when the one before has ended, and sees what that
    wrote. They are dealt in order, so a work-group waits only for others that are running.
    The op keeps its counts in `status`, and uses a word of `scratch` between two turns.
  }];
  let arguments = (ins Kernel_Buffer:$status, Kernel_Buffer:$scratch, Index:$count, I64Attr:$width);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = "operands attr-dict `:` type($status) `,` type($scratch) $region";
}
