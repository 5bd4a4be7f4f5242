include "dialect/support/Shape.td"
include "mlir/IR/BuiltinAttributeInterfaces.td"
include "mlir/IR/EnumAttr.td"
include "mlir/IR/OpBase.td"
include "mlir/IR/SymbolInterfaces.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Kernel_Dialect : Dialect {
  let name = "kernel";
  let cppNamespace = "::ingot::kernel";
  let useDefaultAttributePrinterParser = 1;
  let summary = "What kernels need beyond func, scf, arith and math";
  let description = [{
    Kernel IR is loops over flat buffers, computing on scalars and one-dimensional vectors of f32,
    i32 and i64. It is close enough to C that the printer only reads it. Each op here has a portable
    definition in the generated code's support header, and may have a faster one for an instruction
    set. The arithmetic ops may also stand in the bodies of primitives.
  }];
  let useDefaultAttributePrinterParser = 1;
  let dependentDialects = ["::mlir::arith::ArithDialect", "::mlir::func::FuncDialect",
                           "::mlir::math::MathDialect", "::mlir::scf::SCFDialect"];
}

class Kernel_Op<string mnemonic, list<Trait> traits = []> : Op<Kernel_Dialect, mnemonic, traits>;

class Kernel_ScalarOrVector<list<Type> types>
    : AnyTypeOf<!listconcat(types, [FixedVectorOfRankAndType<[1], types>])>;
def Kernel_Float : Kernel_ScalarOrVector<[F32]>;
def Kernel_Int : Kernel_ScalarOrVector<[I32]>;
def Kernel_Number : Kernel_ScalarOrVector<[F32, I32, I64]>;
def Kernel_Scalar : AnyTypeOf<[F32, I32, I64]>;
def Kernel_Vector : FixedVectorOfRankAndType<[1], [F32, I32, I64]>;
def Kernel_Buffer : MemRefRankOf<[F32, F16, BF16, I8, UI8, I16, I32, I64], [1]>;

def Kernel_Combiner : I32Enum<"Combiner", "how values are reduced to one", [
    I32EnumCase<"Sum", 0, "sum">, I32EnumCase<"Product", 1, "product">,
    I32EnumCase<"Max", 2, "max">, I32EnumCase<"Min", 3, "min">]> {
  let cppNamespace = "::ingot::kernel";
}
def Kernel_CombinerAttr : EnumAttr<Kernel_Dialect, Kernel_Combiner, "combiner">;

//===-- Arithmetic --===//

class Kernel_ArithmeticOp<string mnemonic> : Kernel_Op<mnemonic, [Pure, SameOperandsAndResultType]> {
  let assemblyFormat = "operands attr-dict `:` type($result)";
}

def Kernel_MaxOp : Kernel_ArithmeticOp<"max"> {
  let summary = "`lhs > rhs ? lhs : rhs`, so `rhs` if either is NaN";
  let arguments = (ins Kernel_Float:$lhs, Kernel_Float:$rhs);
  let results = (outs Kernel_Float:$result);
}

def Kernel_MinOp : Kernel_ArithmeticOp<"min"> {
  let summary = "`lhs < rhs ? lhs : rhs`, so `rhs` if either is NaN";
  let arguments = (ins Kernel_Float:$lhs, Kernel_Float:$rhs);
  let results = (outs Kernel_Float:$result);
}

def Kernel_MulAddOp : Kernel_ArithmeticOp<"mul_add"> {
  let summary = "`lhs * rhs + addend`, rounded once or twice, whichever is faster";
  let description = [{ No other float operations are ever contracted. }];
  let arguments = (ins Kernel_Float:$lhs, Kernel_Float:$rhs, Kernel_Float:$addend);
  let results = (outs Kernel_Float:$result);
}

def Kernel_Q31MulOp : Kernel_ArithmeticOp<"q31_mul"> {
  let summary = "`((lhs * rhs + 2^30) >> 31) + addend`, with a 64-bit product";
  let description = [{
    The product of two Q0.31 numbers, with ties rounded upward; under `floor` the 2^30 is left out.
    The result wraps at 32 bits, so -1 times -1 does not saturate. The addend costs nothing on
    targets that add the 2^30 themselves. Under `scales`, `rhs` is not negative, so an instruction
    that saturates will do.
  }];
  let arguments = (ins Kernel_Int:$lhs, Kernel_Int:$rhs, Kernel_Int:$addend, UnitAttr:$floor,
                       UnitAttr:$scales);
  let results = (outs Kernel_Int:$result);
}

def Kernel_DotOp : Kernel_ArithmeticOp<"dot"> {
  let summary = "Adds the products of the integers packed in each 32-bit lane";
  let description = [{
    With a `group` of 2 a lane holds two signed 16-bit integers. With 4 it holds four bytes,
    unsigned in `lhs` and signed in `rhs`. The sum wraps at 32 bits.
  }];
  let arguments = (ins Kernel_Int:$lhs, Kernel_Int:$rhs, Kernel_Int:$addend, I64Attr:$group);
  let results = (outs Kernel_Int:$result);
  let hasVerifier = 1;
}

//===-- Open extents --===//

def Kernel_ExtentOp : Kernel_Op<"extent", [Pure]> {
  let summary = "The value of a formula of open dimensions; it may stand in the body of a primitive";
  let arguments = (ins ExtentAttr<-2147483648, "an extent">:$value);
  let results = (outs AnyTypeOf<[Index, I32, I64]>:$result);
  let assemblyFormat = "custom<OneExtent>($value) attr-dict `:` type($result)";
}

def Kernel_SizeOp : Kernel_Op<"size", [Pure]> {
  let summary = "An entry of the table of sizes, which is what a `kernel.extent` becomes";
  let arguments = (ins MemRefRankOf<[I64], [1]>:$table, I64Attr:$slot);
  let results = (outs AnyTypeOf<[Index, I32, I64]>:$result);
  let assemblyFormat = "$table `[` $slot `]` attr-dict `:` type($table) `->` type($result)";
}

//===-- Lanes --===//

def Kernel_SplatOp : Kernel_Op<"splat", [Pure,
    TypesMatchWith<"the scalar has the vector's element type", "result", "value",
                   "::mlir::getElementTypeOrSelf($_self)">]> {
  let summary = "A vector with one value in every lane";
  let arguments = (ins Kernel_Scalar:$value);
  let results = (outs Kernel_Vector:$result);
  let assemblyFormat = "$value attr-dict `:` type($result)";
}

class Kernel_ToScalarOp<string mnemonic> : Kernel_Op<mnemonic, [Pure,
    TypesMatchWith<"the result has the vector's element type", "value", "result",
                   "::mlir::getElementTypeOrSelf($_self)">]> {
  let results = (outs Kernel_Scalar:$result);
}

def Kernel_LaneOp : Kernel_ToScalarOp<"lane"> {
  let summary = "One lane of a vector";
  let arguments = (ins Kernel_Vector:$value, I64Attr:$lane);
  let assemblyFormat = "$value `[` $lane `]` attr-dict `:` type($value)";
  let hasVerifier = 1;
}

def Kernel_AcrossOp : Kernel_ToScalarOp<"across"> {
  let summary = "Combines all the lanes of a vector, in any order";
  let arguments = (ins Kernel_CombinerAttr:$combiner, Kernel_Vector:$value);
  let assemblyFormat = "$combiner $value attr-dict `:` type($value)";
}

//===-- Memory --===//

def Kernel_LoadOp : Kernel_Op<"load", [MemoryEffects<[MemRead]>]> {
  let summary = "Reads and widens elements";
  let description = [{
    Lane i is `buffer[offset + i * stride]`. Only the first `count` lanes are read; the rest are 0.
    Under `aligned`, the address is a multiple of the size of `count` elements.
  }];
  let arguments = (ins Kernel_Buffer:$buffer, Index:$offset,
                       DefaultValuedAttr<I64Attr, "1">:$count,
                       DefaultValuedAttr<I64Attr, "1">:$stride, UnitAttr:$aligned);
  let results = (outs Kernel_Number:$result);
  let assemblyFormat = "$buffer `[` $offset `]` attr-dict `:` type($buffer) `->` type($result)";
  let hasVerifier = 1;
}

def Kernel_LoadIfOp : Kernel_Op<"load_if", [MemoryEffects<[MemRead]>,
                                            AllTypesMatch<["fill", "result"]>]> {
  let summary = "`kernel.load` if the condition holds; otherwise `fill`, and nothing is read";
  let arguments = (ins I1:$condition, Kernel_Buffer:$buffer, Index:$offset, Kernel_Number:$fill,
                       DefaultValuedAttr<I64Attr, "1">:$count,
                       DefaultValuedAttr<I64Attr, "1">:$stride, UnitAttr:$aligned);
  let results = (outs Kernel_Number:$result);
  let assemblyFormat = [{
    $condition `,` $buffer `[` $offset `]` `else` $fill attr-dict `:` type($buffer) `->` type($result)
  }];
  let hasVerifier = 1;
}

def Kernel_LoadLanesOp : Kernel_Op<"load_lanes", [MemoryEffects<[MemRead]>,
                                                  AllTypesMatch<["fill", "result"]>]> {
  let summary = "`kernel.load` in the lanes from `begin` to before `end`, and `fill` in the others";
  let arguments = (ins Kernel_Buffer:$buffer, Index:$offset, Index:$begin, Index:$end,
                       Kernel_Vector:$fill, Index:$stride);
  let results = (outs Kernel_Vector:$result);
  let assemblyFormat = [{
    $buffer `[` $offset `]` `by` $stride `from` $begin `to` $end `else` $fill attr-dict
    `:` type($buffer) `->` type($result)
  }];
}

def Kernel_LoadWordOp : Kernel_Op<"load_word", [MemoryEffects<[MemRead]>]> {
  let summary = "Reads four bytes as they lie, as an operand for `kernel.dot`";
  let arguments = (ins Kernel_Buffer:$buffer, Index:$offset);
  let results = (outs I32:$result);
  let assemblyFormat = "$buffer `[` $offset `]` attr-dict `:` type($buffer)";
}

def Kernel_LoadPairsOp : Kernel_Op<"load_pairs", [MemoryEffects<[MemRead]>]> {
  let summary = "Reads two bytes for each lane and widens each to 16 bits; an i16 holds two signed ones";
  let arguments = (ins MemRefRankOf<[I8, UI8, I16], [1]>:$buffer, Index:$offset);
  let results = (outs FixedVectorOfRankAndType<[1], [I32]>:$result);
  let assemblyFormat = "$buffer `[` $offset `]` attr-dict `:` type($buffer) `->` type($result)";
}

def Kernel_LookupOp : Kernel_Op<"lookup", [MemoryEffects<[MemRead]>]> {
  let summary = "Reads `table[index]` in each lane; every index must be in range";
  let arguments = (ins MemRefRankOf<[F32, I32], [1]>:$table, Kernel_Int:$index);
  let results = (outs Kernel_Number:$result);
  let assemblyFormat = [{
    $table `[` $index `]` attr-dict `:` type($table) `,` type($index) `->` type($result)
  }];
}

def Kernel_StoreOp : Kernel_Op<"store", [MemoryEffects<[MemWrite]>]> {
  let summary = "Narrows, with saturation, and writes elements";
  let description = [{
    Takes the lanes of all `values` in order, and writes the first `count` of them, lane i to
    `buffer[offset + i * stride]`. Narrowing 2 or 4 vectors together saves shuffles.
  }];
  let arguments = (ins Variadic<Kernel_Number>:$values, Kernel_Buffer:$buffer, Index:$offset,
                       DefaultValuedAttr<I64Attr, "1">:$count,
                       DefaultValuedAttr<I64Attr, "1">:$stride, UnitAttr:$aligned);
  let assemblyFormat = [{
    `(` $values `)` $buffer `[` $offset `]` attr-dict `:` type($values) `->` type($buffer)
  }];
  let hasVerifier = 1;
}

def Kernel_StoreLanesOp : Kernel_Op<"store_lanes", [MemoryEffects<[MemWrite]>]> {
  let summary = "`kernel.store` of the lanes before `end`";
  let arguments = (ins Kernel_Buffer:$buffer, Index:$offset, Index:$end, Kernel_Vector:$value,
                       Index:$stride);
  let assemblyFormat = [{
    $value `,` $buffer `[` $offset `]` `by` $stride `to` $end attr-dict
    `:` type($value) `->` type($buffer)
  }];
}

def Kernel_CopyOp : Kernel_Op<"copy", [MemoryEffects<[MemRead, MemWrite]>,
                                       AllTypesMatch<["source", "target"]>]> {
  let summary = "Copies `count` neighbouring elements to a place that they do not overlap";
  let arguments = (ins Kernel_Buffer:$source, Index:$from, Kernel_Buffer:$target, Index:$to,
                       I64Attr:$count);
  let assemblyFormat = "$source `[` $from `]` `to` $target `[` $to `]` attr-dict `:` type($source)";
}

//===-- Work-groups --===//

def Kernel_ItemOp : Kernel_Op<"item", [Pure]> {
  let summary = "The work-item's place in its work-group";
  let results = (outs Index:$result);
  let assemblyFormat = "attr-dict";
}

def Kernel_GroupOp : Kernel_Op<"group", [Pure]> {
  let summary = "The work-group's place in its launch";
  let results = (outs Index:$result);
  let assemblyFormat = "attr-dict";
}

def Kernel_IterationOp : Kernel_Op<"iteration", [Pure]> {
  let summary = "Which iteration of the loops around its launch an OpenCL kernel computes";
  let results = (outs Index:$result);
  let assemblyFormat = "attr-dict";
}

def Kernel_LocalOp : Kernel_Op<"local", [Pure]> {
  let summary = "Memory that a work-group shares, or on a CPU's stack; a kernel has at most one";
  let results = (outs Kernel_Buffer:$result);
  let assemblyFormat = "attr-dict `:` type($result)";
}

def Kernel_BarrierOp : Kernel_Op<"barrier"> {
  let summary = "Waits for the work-group and orders its local, and if asked its global, memory";
  let arguments = (ins UnitAttr:$global);
  let assemblyFormat = "attr-dict";
}

//===-- The plan --===//

def Kernel_ViewOp : Kernel_Op<"view", [Pure]> {
  let summary = "The buffer that starts `offset` bytes into another";
  let arguments = (ins Kernel_Buffer:$buffer, Index:$offset);
  let results = (outs Kernel_Buffer:$result);
  let assemblyFormat = "$buffer `[` $offset `]` attr-dict `:` type($buffer) `to` type($result)";
}

def Kernel_WhileOp : Kernel_Op<"while", [NoTerminator, SingleBlock, NoRegionArguments]> {
  let summary = "Runs its body while the buffer's first element is not zero";
  let arguments = (ins MemRefRankOf<[UI8], [1]>:$flag);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = "$flag attr-dict `:` type($flag) $region";
}

def Kernel_EndStageOp : Kernel_Op<"end_stage"> {
  let summary = "Returns to the caller, which reads sizes that depend on data and then goes on";
  let assemblyFormat = "attr-dict";
}

def Kernel_LaunchOp : Kernel_Op<"launch", [DeclareOpInterfaceMethods<SymbolUserOpInterface>]> {
  let summary = "Runs all the tasks of a kernel";
  let description = [{
    On a CPU the kernel takes the buffers and then a range of tasks; under `parallel` there is
    enough work to share between threads. On a GPU a task is a work-group. `operators` names the
    source operators that are computed.

    With open extents, `tasks` is only typical. The table of sizes then has their number in
    `tasks_slot`, and in `parallel_slot` whether they are worth sharing.
  }];
  let arguments = (ins FlatSymbolRefAttr:$kernel, Variadic<Kernel_Buffer>:$buffers, I64Attr:$tasks,
                       StrAttr:$operators, UnitAttr:$parallel, OptionalAttr<I64Attr>:$tasks_slot,
                       OptionalAttr<I64Attr>:$parallel_slot);
  let assemblyFormat = [{
    $kernel `(` $buffers `)` `tasks` $tasks `for` $operators attr-dict `:` `(` type($buffers) `)`
  }];
}
