// Operators on the bits of numbers, with which importers express types that the dialect lacks.

def Ingot_BitcastOp : Ingot_UnaryOp<"bitcast"> {
  let summary = "The same bits as another type of the same width";
  let description = [{ Between floats and plain integers. }];
}

def Ingot_Float64Kind : Ingot_Enum<"Float64Kind", "an operation on doubles",
  ["add", "mul", "div", "sqrt", "convert_from", "convert_to", "convert_to_odd"]>;

def Ingot_Float64Op : Ingot_BinaryOp<"float64"> {
  let summary = "IEEE arithmetic on doubles, whose bits are held in `i64`";
  let description = [{
    | Kind | Result |
    |---|---|
    | `add`, `mul`, `div`, `sqrt` | Correctly rounded. Two operands broadcast as in NumPy |
    | `convert_from` | The double that is nearest to an `f32` or an `i64` |
    | `convert_to` | An `f32` or an `i64`, by the rules of `ingot.cast` |
    | `convert_to_odd` | An `f32` that is rounded to odd, so that a narrower float can be rounded from it correctly |

    It is computed with integers, so every target has it.
  }];
  let arguments = (ins Ingot_Float64Kind:$kind, Variadic<ShapedTensorOf<[F32, I64]>>:$inputs);
  let results = (outs ShapedTensorOf<[F32, I64]>:$result);
  let assemblyFormat = "$kind $inputs" # signature;
  let hasVerifier = 1;
  let extraClassDefinition = "";
}
