#ifndef INGOT_BASE
#define INGOT_BASE

include "dialect/support/Shape.td"
include "mlir/IR/EnumAttr.td"
include "mlir/IR/OpBase.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Ingot_Dialect : Dialect {
  let name = "ingot";
  let cppNamespace = "::ingot";
  let summary = "Operators as users know them";
  let description = [{
    Every importer writes this dialect, and `ingot-compile` reads it as text. It mirrors no file
    format: ranks are static, axes are never negative, padding is explicit, and what a format
    spells as an operand but fixes at compile time is an attribute. Where formats disagree about a
    result, an attribute says which is meant. No operator has side effects.

    Elements are `f32`, `f16`, `i1`, `i8`, `ui8`, `i16`, `i32`, `i64`, or `!quant.uniform` stored in
    `i8`, `u8`, `i16` or `i32`. Arithmetic on `f16` is done in `f32`, and its results are rounded only
    by a `cast` to `f16` and where they leave the model or a region. Only weights may have a scale for
    each channel. A tensor has at most 8 axes and fewer than 2^31 elements.

    An extent may be *open*: a formula of dimensions that a run is told or finds out. Such a type
    spells out its shape, as in `tensor<?x?x3xf32, "batch, 2 * n, 3">`, and an attribute puts the
    formula in quotes. What an operator needs of open extents is checked before it runs.

    A model is a function `@main`. Each argument and result has an `ingot.name`, or an `ingot.state`
    if it is kept between runs. States come last, in one order on both sides. A state starts as its
    argument's `ingot.initial`, or as zeros.
  }];
  let dependentDialects = ["::mlir::quant::QuantDialect"];
}

def Ingot_Operator : OpInterface<"Operator"> {
  let cppNamespace = "::ingot";
  let description = [{
    An op whose results' shapes follow from its operands and attributes. Importers call this to
    find the shapes, and the verifier to check them.
  }];
  let methods = [InterfaceMethod<
    "Each result's shape, or failure after a diagnostic. Does not read the results' own shapes.",
    "::mlir::FailureOr<::ingot::Shapes>", "inferShapes">];
  let verify = [{ return ::ingot::verifyShapes($_op); }];
}

class Ingot_Op<string mnemonic, list<Trait> traits = []>
    : Op<Ingot_Dialect, mnemonic,
         !listconcat([Pure, DeclareOpInterfaceMethods<Ingot_Operator>], traits)> {
  string signature = " attr-dict `:` functional-type(operands, results)";
}

def Ingot_Element : Type<CPred<"::ingot::isElementType($_self)">,
                         "float, integer or per-tensor quantised">;
def Ingot_PerChannel : Type<CPred<"::ingot::isPerChannelType($_self)">, "per-channel quantised">;
def Ingot_Tensor : ShapedTensorOf<[Ingot_Element]>;
def Ingot_Weights : ShapedTensorOf<[Ingot_Element, Ingot_PerChannel]>;

// The bounds keep arithmetic on shapes from overflowing.
class Ingot_Integers<string least, string text> : ConfinedAttr<DenseI64ArrayAttr, [AttrConstraint<
  CPred<"::llvm::all_of(::llvm::cast<::mlir::DenseI64ArrayAttr>($_self).asArrayRef(), "
        "[](int64_t n) { return n >= " # least # " && n <= INT32_MAX; })">,
  "of " # text # "32-bit integers">]>;
def Ingot_Signed : Ingot_Integers<"INT32_MIN", "">;
def Ingot_Naturals : Ingot_Integers<"0", "non-negative ">;
def Ingot_Positives : Ingot_Integers<"1", "positive ">;
def Ingot_Extents : ExtentsAttr<0, "non-negative ">;
def Ingot_PositiveExtents : ExtentsAttr<1, "positive ">;
def Ingot_Extent : ExtentAttr<0, "an extent">;

class Ingot_CamelCase<string name> {
  defvar letters = "abcdefghijklmnopqrstuvwxyz";
  string text = !foldl("_" # name, !range(26), done, i,
                       !subst("_" # !substr(letters, i, 1), !toupper(!substr(letters, i, 1)), done));
}

class Ingot_Enum<string name, string summary, list<string> cases>
    : I32EnumAttr<name, summary, !foreach(i, !range(cases), I32EnumAttrCase<
        Ingot_CamelCase<cases[i]>.text, i, cases[i]>)> {
  let cppNamespace = "::ingot";
}

def Ingot_Activation : Ingot_Enum<"Activation",
  "none, relu, relu1 (which clamps to -1..1), relu6, tanh or sigmoid",
  ["none", "relu", "relu1", "relu6", "tanh", "sigmoid"]>;
def Ingot_NoActivation : DefaultValuedAttr<Ingot_Activation, "::ingot::Activation::None">;

def Ingot_Rounding : Ingot_Enum<"Rounding", "twice, once or coarse", ["twice", "once", "coarse"]>;
def Ingot_RoundTwice : DefaultValuedAttr<Ingot_Rounding, "::ingot::Rounding::Twice">;

def Ingot_InputQuantization : Ingot_Enum<"InputQuantization", "symmetric or asymmetric",
  ["symmetric", "asymmetric"]>;
def Ingot_Symmetric
    : DefaultValuedAttr<Ingot_InputQuantization, "::ingot::InputQuantization::Symmetric">;

#endif
