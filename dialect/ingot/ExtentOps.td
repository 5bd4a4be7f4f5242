// Operators that lead from open extents to elements, and back.

def Ingot_ExtentsOp : Ingot_Op<"extents"> {
  let summary = "A short tensor of extents, some of which are open";
  let description = [{ The values are in row-major order. In a result of `i1`, each is 0 or 1. }];
  let arguments = (ins DenseI64ArrayAttr:$values);
  let results = (outs StaticShapeTensorOf<[I1, I32, I64]>:$result);
  let assemblyFormat = "custom<Extents>($values) attr-dict `:` type($result)";
}

def Ingot_IotaOp : Ingot_Op<"iota"> {
  let summary = "The numbers from 0 to before `count`";
  let arguments = (ins Ingot_Extent:$count);
  let results = (outs ShapedTensorOf<[I32]>:$result);
  let assemblyFormat = "custom<OneExtent>($count) attr-dict `:` type($result)";
}

def Ingot_MeasureOp : Op<Ingot_Dialect, "measure", [DeclareOpInterfaceMethods<Ingot_Operator>]> {
  let summary = "Gives new dimensions the values of a vector's elements";
  let description = [{
    This is how a size comes to depend on data. The run fails if a value is outside its dimension's
    range. It may not stand in a region, and only the operators after it may use those dimensions.

    ```mlir
    func.func @main(%n: tensor<1xi64> {ingot.name = "n"}) -> (tensor<?xi32, "count"> {ingot.name = "y"}) {
      ingot.measure %n as ["count"] : tensor<1xi64>
      %y = ingot.iota "count" : tensor<?xi32, "count">
      return %y : tensor<?xi32, "count">
    }
    ```
  }];
  let arguments = (ins ShapedTensorOf<[I64]>:$values, Ingot_Extents:$dimensions);
  let assemblyFormat = "$values `as` custom<Extents>($dimensions) attr-dict `:` type($values)";
}
