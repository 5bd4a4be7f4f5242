include "dialect/kernel/KernelOps.td"

def Prim_Dialect : Dialect {
  let name = "prim";
  let cppNamespace = "::ingot::prim";
  let summary = "The few primitives that every operator becomes";
  let description = [{
    Views say where elements come from, computations say what is done with them, and neither knows
    of the other. A convolution is a `contract` over a sliding-window `view`; a pool is a `reduce`
    over the same view; padding, broadcasting, slicing and transposing cost nothing until a
    computation reads through them. Back ends choose a schedule from the strides that they find,
    never from the operator that it came from.

    Each computation ends in a body that gives one result element from one element of each extra
    operand. The body computes in f32, i32 and i64, whatever the tensors store, and must yield
    integers that the result's element type can hold. Quantisation is plain integer arithmetic
    here, and booleans are ui8.
  }];
  let dependentDialects = ["::ingot::kernel::KernelDialect"];
}

class Prim_Op<string mnemonic, list<Trait> traits = []> : Op<Prim_Dialect, mnemonic, traits>;

def Prim_Tensor : ShapedTensorOf<[F32, F16, BF16, I8, UI8, I16, I32, I64]>;

def Prim_Computation : OpInterface<"Computation"> {
  let cppNamespace = "::ingot::prim";
  let description = [{
    A primitive that becomes one kernel. Its operands are its sources, which it reduces to an
    accumulator, then its extras, which have the shape of its results. Its body takes the
    accumulator, if there are sources, then an element of each extra.
  }];
  let methods = [InterfaceMethod<"How many operands are sources.", "unsigned", "getNumSources">];
  let extraClassDeclaration = [{
    ::mlir::Block &body() { return getOperation()->getRegion(0).front(); }
    ::mlir::OperandRange sources() { return getOperation()->getOperands().take_front(getNumSources()); }
    ::mlir::OperandRange extras() { return getOperation()->getOperands().drop_front(getNumSources()); }
    ::mlir::Block::BlockArgListType extraArguments() {
      return body().getArguments().drop_front(getNumSources() ? 1 : 0);
    }
    ::ingot::ShapeRef shape() { return shapeOf(getOperation()->getResult(0)); }
  }];
  let verify = [{ return verifyComputation($_op); }];
}

class Prim_ComputationOp<string mnemonic, int sources>
    : Prim_Op<mnemonic, [Pure, IsolatedFromAbove, SingleBlock, Prim_Computation]> {
  let results = (outs Variadic<Prim_Tensor>:$results);
  let regions = (region SizedRegion<1>:$region);
  let extraClassDeclaration = "unsigned getNumSources() { return " # sources # "; }";
  string formatTail = " attr-dict-with-keyword `:` functional-type(operands, results) $region";
}

def Prim_ConstantOp : Prim_Op<"constant", [Pure, AllTypesMatch<["value", "result"]>]> {
  let summary = "A tensor known at compile time";
  let arguments = (ins ElementsAttr:$value);
  let results = (outs Prim_Tensor:$result);
  let assemblyFormat = "attr-dict $value";
  let hasVerifier = 1;
}

def Prim_ParameterOp : Prim_Op<"parameter", [Pure]> {
  let summary = "Weights that are known only at run time: a result of the module's `@prepare`";
  let arguments = (ins I64Attr:$slot);
  let results = (outs Prim_Tensor:$result);
  let assemblyFormat = "$slot attr-dict `:` type($result)";
}

def Prim_IotaOp : Prim_Op<"iota", [Pure]> {
  let summary = "The numbers from 0, for an extent that is open";
  let results = (outs ShapedTensorOf<[I32]>:$result);
  let assemblyFormat = "attr-dict `:` type($result)";
  let hasVerifier = 1;
}

def Prim_MeasureOp : Prim_Op<"measure", [HasParent<"::mlir::func::FuncOp">]> {
  let summary = "Gives dimensions the values of a tensor's elements";
  let description = [{
    It ends a *stage* of the run. Only the ops after it may depend on those dimensions.
  }];
  let arguments = (ins ShapedTensorOf<[I64]>:$values, ExtentsAttr<0, "">:$dimensions);
  let assemblyFormat = "$values `as` custom<Extents>($dimensions) attr-dict `:` type($values)";
  let hasVerifier = 1;
}

def Prim_ReshapeOp : Prim_Op<"reshape", [Pure, SameOperandsAndResultElementType]> {
  let summary = "The same elements in the same row-major order, under another shape";
  let arguments = (ins Prim_Tensor:$source);
  let results = (outs Prim_Tensor:$result);
  let assemblyFormat = "$source attr-dict `:` type($source) `to` type($result)";
  let hasVerifier = 1;
}

def Prim_ViewOp : Prim_Op<"view", [Pure, SameOperandsAndResultElementType]> {
  let summary = "Reads a tensor through a linear map of indices";
  let description = [{
    `result[i] = source[map(i)]`, or `fill` where `map(i)` is outside the source. The map's symbols
    stand for the open extents after `with`.

    ```mlir
    // Windows of three, padded with zeros.
    %w = prim.view %x affine_map<(i, k) -> (i + k - 1)> fill(0.0 : f32)
       : tensor<8xf32> to tensor<8x3xf32>
    ```
  }];
  let arguments = (ins Prim_Tensor:$source, AffineMapAttr:$map,
                       OptionalAttr<TypedAttrInterface>:$fill,
                       OptionalAttr<ExtentsAttr<0, "">>:$symbols);
  let results = (outs Prim_Tensor:$result);
  let assemblyFormat = [{
    $source custom<InlineMap>($map) (`with` custom<Extents>($symbols)^)? (`fill` `(` $fill^ `)`)? attr-dict
    `:` type($source) `to` type($result)
  }];
  let extraClassDeclaration = [{
    /// The map's results, with `expressionOf` each open extent in place of its symbol.
    ::llvm::SmallVector<::mlir::AffineExpr> indices();
  }];
  let hasVerifier = 1;
}

def Prim_ConcatOp : Prim_Op<"concat", [Pure, SameOperandsAndResultElementType]> {
  let summary = "Joins tensors along an axis";
  let description = [{ Where it can, each part is computed straight into its place. }];
  let arguments = (ins Variadic<Prim_Tensor>:$parts, I64Attr:$axis);
  let results = (outs Prim_Tensor:$result);
  let assemblyFormat = "$parts `axis` $axis attr-dict `:` functional-type(operands, results)";
  let hasVerifier = 1;
}

def Prim_MapOp : Prim_ComputationOp<"map", 0> {
  let summary = "Computes each element from the same element of each operand";
  let arguments = (ins Variadic<Prim_Tensor>:$operandList);
  let assemblyFormat = "`(` $operandList `)`" # formatTail;
}

def Prim_ReduceOp : Prim_ComputationOp<"reduce", 1> {
  let summary = "Combines the elements along the source's trailing axes";
  let description = [{
    The source's shape starts with the results' shape. The elements along its other axes are
    combined, in any order, in the type of the body's first argument. Max and min pass over NaN.
  }];
  let arguments = (ins Kernel_CombinerAttr:$combiner, Prim_Tensor:$source,
                       Variadic<Prim_Tensor>:$operandList);
  let assemblyFormat = "$combiner $source `(` $operandList `)`" # formatTail;
  let hasVerifier = 1;
}

def Prim_ContractOp : Prim_ComputationOp<"contract", 3> {
  let summary = "Sums products along the operands' trailing axes";
  let description = [{
    `accumulator[i] = init[i] + sum over k of (lhs[i, k] - lhs_zero) * (rhs[i, k] - rhs_zero)`,
    where i runs over the results' axes and k over the rest. The sum has `init`'s type, f32, i32 or
    i64, and wraps. Views make this a matrix product, or a dense, grouped or depthwise convolution
    in any number of dimensions. It is fastest with the weights as `rhs` and the output channels last.

    A CPU back end sets `low_halves` once it has stored 16-bit weights in the low halves of i32
    elements, ready for `kernel.dot`.
  }];
  let arguments = (ins Prim_Tensor:$lhs, Prim_Tensor:$rhs, Prim_Tensor:$init,
                       Variadic<Prim_Tensor>:$operandList,
                       DefaultValuedAttr<SI32Attr, "0">:$lhs_zero,
                       DefaultValuedAttr<SI32Attr, "0">:$rhs_zero, UnitAttr:$low_halves);
  let assemblyFormat = "$lhs `,` $rhs `init` $init `(` $operandList `)`" # formatTail;
  let hasVerifier = 1;
}

def Prim_PackedContractOp : Prim_ComputationOp<"packed_contract", 3> {
  let summary = "A `contract` whose right operand is laid out for a CPU's registers";
  let description = [{
    `lhs` is as in `contract`, and does not vary along the results' last axis, the columns. `rhs`
    has the results' other axes, then panels of columns, then groups along the depth, then the
    columns of a panel. An element of `rhs` holds the weights of `group` neighbouring positions
    along `lhs`'s last axis: one f32, two or four integers in an i32, or two bytes in an i16.
    Partial groups and panels are filled with zeros. `instruction` names the CPU's dot instruction,
    whose micro-tile may want the elements of a panel in another order.

    With `narrow_groups`, the weights are bytes that `kernel.narrow_dot` can take that many groups of
    at a time, counted from the start of `lhs`'s last axis.

    With `spare_groups`, each panel goes on with that many groups for weights that its own could not
    hold, and then with a list of `spare_groups + 1` words for each `lanes` of its columns: how many
    spare groups those columns use, and the group whose elements of `lhs` each of them multiplies.
  }];
  let arguments = (ins Prim_Tensor:$lhs, Prim_Tensor:$rhs, Prim_Tensor:$init,
                       Variadic<Prim_Tensor>:$operandList, I64Attr:$group,
                       ConfinedAttr<I64Attr, [IntPositive]>:$lanes,
                       DefaultValuedAttr<I64Attr, "0">:$narrow_groups,
                       DefaultValuedAttr<I64Attr, "0">:$spare_groups, StrAttr:$instruction);
  let assemblyFormat = "$lhs `,` $rhs `init` $init `(` $operandList `)`" # formatTail;
  let hasVerifier = 1;
}

def Prim_BlockContractOp : Prim_ComputationOp<"block_contract", 3> {
  let summary = "A matrix product whose weights are small integers, with a scale for each block";
  let description = [{
    `accumulator[m, n] = sum over k of lhs[m, k] * weights[n, k] * scales[n, k / block]`. The
    weights are a constant, and a block is a multiple of 16 long. Under `may_round`, each block of
    `lhs` may first be rounded to 8 bits, in units of its greatest magnitude over 127.

    `weights` holds one in each i8. A GPU's back end stores several in an i32, from its low bits up.
  }];
  let arguments = (ins Prim_Tensor:$lhs, Prim_Tensor:$weights, Prim_Tensor:$scales,
                       Variadic<Prim_Tensor>:$operandList, UnitAttr:$may_round);
  let assemblyFormat = "$lhs `,` $weights `scales` $scales `(` $operandList `)`" # formatTail;
  let hasVerifier = 1;
}

def Prim_PackedBlockContractOp : Prim_ComputationOp<"packed_block_contract", 5> {
  let summary = "A `block_contract` whose weights are laid out for a CPU's registers";
  let description = [{
    `weights` has panels of columns, then rows of words, then the columns of a panel. Each byte of
    a word holds `8 / bits` fields, from its low bits up. Field f of row r makes the group of four
    weights that `packed_contract` has in row `r * 8 / bits + f`. `scales` has panels, blocks and
    columns.

    If `lhs` is of floats, the fields are signed, and `units` and `starts` are not read. If it is
    of bytes, `units` has the scale of each of its blocks. The fields are then `bias` above the
    weights, and `starts` has the sum of each block times `-bias`.
  }];
  let arguments = (ins Prim_Tensor:$lhs, Prim_Tensor:$weights, Prim_Tensor:$scales,
                       Prim_Tensor:$units, Prim_Tensor:$starts, Variadic<Prim_Tensor>:$operandList,
                       ConfinedAttr<I64Attr, [IntPositive]>:$bits, StrAttr:$instruction);
  let assemblyFormat = [{
    $lhs `,` $weights `scales` $scales `units` $units `starts` $starts `(` $operandList `)`
  }] # formatTail;
  let hasVerifier = 1;
}

def Prim_AttentionOp : Prim_Op<"attention", [Pure, IsolatedFromAbove, SingleBlock]> {
  let summary = "`softmax(scores) * values`, without storing the scores";
  let description = [{
    The last two axes of `queries`, `keys` and `values` are a position and a width; those before
    them are the result's too. The body gives the score of a query and a key, from their dot product
    and an element of each extra operand, whose last two axes are the query and the key.

    A query whose softmax is not a number gives NaN, or under `zeroes_nan` zeros.
  }];
  let arguments = (ins Prim_Tensor:$queries, Prim_Tensor:$keys, Prim_Tensor:$values,
                       Variadic<Prim_Tensor>:$operandList, UnitAttr:$zeroes_nan);
  let results = (outs Prim_Tensor:$result);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = [{
    $queries `,` $keys `,` $values `(` $operandList `)` attr-dict-with-keyword
    `:` functional-type(operands, results) $region
  }];
  let hasRegionVerifier = 1;
}

def Prim_GatherOp : Prim_ComputationOp<"gather", 2> {
  let summary = "Picks one element along the source's last axis";
  let description = [{
    `accumulator[i] = source[i, index[i]]`. An index out of range reads nothing out of bounds, and
    makes the run return an error: a bad index, or under `checks_values` a bad value.
  }];
  let arguments = (ins Prim_Tensor:$source, ShapedTensorOf<[I32]>:$index,
                       Variadic<Prim_Tensor>:$operandList, UnitAttr:$checks_values);
  let assemblyFormat = "$source `[` $index `]` `(` $operandList `)`" # formatTail;
  let hasVerifier = 1;
}

def Prim_ScatterOp : Prim_Op<"scatter", [Pure, AllTypesMatch<["base", "result"]>,
                                         AllElementTypesMatch<["base", "updates"]>]> {
  let summary = "Replaces, or adds to, rows of a matrix";
  let description = [{
    Starts from `base`. Then, in order of u, row u of `updates` replaces row `index[u]`, or under
    `accumulate` is added to it; integers wrap. An index out of range writes nothing, and makes the
    run return an error. If nothing reads `base` afterwards, it is updated in place.
  }];
  let arguments = (ins Prim_Tensor:$base, ShapedTensorOf<[I32]>:$index, Prim_Tensor:$updates,
                       UnitAttr:$accumulate);
  let results = (outs Prim_Tensor:$result);
  let assemblyFormat = "$base `[` $index `]` `,` $updates attr-dict `:` type($base) `,` type($index) `,` type($updates)";
  let hasVerifier = 1;
}

def Prim_SortOp : Prim_Op<"sort", [Pure, AllShapesMatch<["sorted", "positions"]>,
                                   AllElementTypesMatch<["keys", "sorted"]>]> {
  let summary = "The greatest integers along the last axis, in descending order";
  let description = [{
    Gives as many keys as the results' last axis holds, and where each was. Equal keys keep their
    order.
  }];
  let arguments = (ins Prim_Tensor:$keys);
  let results = (outs Prim_Tensor:$sorted, ShapedTensorOf<[I32]>:$positions);
  let assemblyFormat = "$keys attr-dict `:` functional-type(operands, results)";
  let hasVerifier = 1;
}

def Prim_ScanOp : Prim_Op<"scan", [RecursiveMemoryEffects, SingleBlock]> {
  let summary = "Runs its body once for each step of a sequence";
  let description = [{
    The first `carried` operands start the carried values; the others are sequences, whose first
    axis has `steps` entries. The body takes the carried values and an entry of each sequence, and
    yields the next carried values, then entries for new sequences. The results are the last
    carried values, then the new sequences. The body may use tensors from outside.

    Without `steps` there are no sequences, and the body runs while the first carried value, a ui8
    of rank 0, is not zero.
  }];
  let arguments = (ins Variadic<Prim_Tensor>:$operandList,
                       OptionalAttr<ExtentAttr<1, "a positive extent">>:$steps, I64Attr:$carried);
  let results = (outs Variadic<Prim_Tensor>:$results);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = [{
    `(` $operandList `)` (`steps` custom<OneExtent>($steps)^)? `carried` $carried attr-dict-with-keyword
    `:` functional-type(operands, results) $region
  }];
  let hasRegionVerifier = 1;
}

def Prim_LookupOp : Prim_Op<"lookup", [Pure]> {
  let summary = "In a body, an entry of a table of f32 or i32";
  let description = [{
    The index must be in range for any values of the operands' element types, since a vector's
    unused lanes are computed too.
  }];
  let arguments = (ins I32:$index, ElementsAttr:$table);
  let results = (outs AnyTypeOf<[F32, I32]>:$result);
  let assemblyFormat = "$index `in` $table attr-dict `->` type($result)";
  let hasVerifier = 1;
}

def Prim_YieldOp : Prim_Op<"yield", [Pure, Terminator]> {
  let summary = "Ends a body";
  let arguments = (ins Variadic<AnyType>:$values);
  let assemblyFormat = "$values attr-dict `:` type($values)";
}
