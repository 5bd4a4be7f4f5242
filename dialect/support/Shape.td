// Types and attributes that may hold open extents: see Shape.h.
#ifndef INGOT_SHAPE
#define INGOT_SHAPE

include "mlir/IR/OpBase.td"

class ShapedTensorOf<list<Type> elements>
    : RankedTensorOf<elements, [CPred<"::ingot::isShaped($_self)">], "shaped tensor">;

// The bounds keep arithmetic on shapes from overflowing.
class IsExtent<string number, int least> {
  string text = "(::ingot::Extent(" # number # ").isOpen() || (" # number # " >= " # least # " && " #
                number # " <= INT32_MAX))";
}

class ExtentsAttr<int least, string text> : Attr<And<[DenseI64ArrayAttr.predicate,
    CPred<"::llvm::all_of(::llvm::cast<::mlir::DenseI64ArrayAttr>($_self).asArrayRef(), "
          "[](int64_t n) { return " # IsExtent<"n", least>.text # "; })">]>,
    DenseI64ArrayAttr.summary # " of " # text # "32-bit integers"> {
  let storageType = "::mlir::DenseI64ArrayAttr";
  let returnType = "::ingot::ShapeRef";
  let convertFromStorage = "$_self.asArrayRef()";
  let constBuilderCall = "$_builder.getDenseI64ArrayAttr(::ingot::ShapeRef($0).stored())";
}

class ExtentAttr<int least, string text> : Attr<And<[I64Attr.predicate,
    CPred<IsExtent<"::llvm::cast<::mlir::IntegerAttr>($_self).getInt()", least>.text>]>, text> {
  let storageType = "::mlir::IntegerAttr";
  let returnType = "::ingot::Extent";
  let convertFromStorage = "$_self.getInt()";
  let constBuilderCall = "$_builder.getI64IntegerAttr(::ingot::Extent($0).stored())";
}

#endif
