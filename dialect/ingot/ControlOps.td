// Loops, branches and checks. Their regions may use tensors from outside.

def Ingot_YieldOp : Op<Ingot_Dialect, "yield", [Pure, Terminator,
    ParentOneOf<["IfOp", "ScanOp", "WhileOp"]>]> {
  let summary = "Ends the region of a loop or a branch";
  let description = [{ The enclosing operator says what the values mean. }];
  let arguments = (ins Variadic<Ingot_Tensor>:$values);
  let assemblyFormat = "attr-dict ($values^ `:` type($values))?";
}

class Ingot_ControlOp<string mnemonic> : Ingot_Op<mnemonic, [SingleBlock]> {
  let results = (outs Variadic<Ingot_Tensor>:$results);
}

def Ingot_Condition : 0DTensorOf<[I1]>;

def Ingot_IfOp : Ingot_ControlOp<"if"> {
  let summary = "Runs one of two regions";
  let description = [{ Both yield values of the results' types. }];
  let arguments = (ins Ingot_Condition:$condition);
  let regions = (region SizedRegion<1>:$then_region, SizedRegion<1>:$else_region);
  let assemblyFormat = "$condition" # signature # " $then_region `else` $else_region";
}

def Ingot_WhileOp : Ingot_ControlOp<"while"> {
  let summary = "Repeats its region for as long as a condition holds";
  let description = [{
    The region takes the carried values, and yields the next condition followed by the next carried
    values, whose types do not change. The results are the last carried values.
  }];
  let arguments = (ins Ingot_Condition:$condition, Variadic<Ingot_Tensor>:$carried);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = "$condition `carried` `(` $carried `)`" # signature # " $region";
}

def Ingot_ScanOp : Ingot_ControlOp<"scan"> {
  let summary = "Runs its region once for each step of a sequence";
  let description = [{
    The first `carried` operands start the carried values; the others are sequences, whose first
    axis has `steps` entries. The region takes the carried values and an entry of each sequence, and
    yields the next carried values, then entries for new sequences. The results are the last carried
    values, then the new sequences.
  }];
  let arguments = (ins Variadic<Ingot_Tensor>:$inputs,
                       ExtentAttr<1, "a positive extent">:$steps, I64Attr:$carried);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = "`(` $inputs `)` `steps` custom<OneExtent>($steps) `carried` $carried" # signature # " $region";
}

def Ingot_RequireOp : Ingot_Op<"require", [AllElementTypesMatch<["input", "result"]>]> {
  let summary = "Its input, if all of a condition holds";
  let description = [{
    Otherwise the run fails with `INGOT_BAD_VALUE`. Importers put it where a format's own engine
    ends the run with an error. The condition may have any shape.
  }];
  let arguments = (ins Ingot_Tensor:$input, ShapedTensorOf<[I1]>:$condition);
  let results = (outs Ingot_Tensor:$result);
  let assemblyFormat = "$input `if` $condition" # signature;
}
