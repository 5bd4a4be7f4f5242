#include "dialect/support/Storage.h"

#include "mlir/IR/DialectResourceBlobManager.h"
#include "mlir/IR/Matchers.h"

namespace ingot {

bool isStorageType(Type type) {
  return type.isF32() || type.isF16() || type.isBF16() || type.isUnsignedInteger(8) ||
         llvm::any_of(std::array{8, 16, 32, 64},
                      [&](int width) { return type.isSignlessInteger(width); });
}

Type computeType(Type storage) {
  if (isa<FloatType>(storage))
    return Float32Type::get(storage.getContext());
  return IntegerType::get(storage.getContext(), storage.isInteger(64) ? 64 : 32);
}

IntRange rangeOf(Type storage) {
  unsigned width = storage.getIntOrFloatBitWidth();
  if (storage.isUnsignedInteger())
    return {0, static_cast<int64_t>(llvm::maxUIntN(width))};
  return {llvm::minIntN(width), llvm::maxIntN(width)};
}

TypedAttr scalarAttr(Type storage, double value) {
  Type type = computeType(storage);
  if (type.isF32())
    return FloatAttr::get(type, value);
  return IntegerAttr::get(type, static_cast<int64_t>(value));
}

std::optional<int64_t> constantOf(Value integer) {
  APInt number;
  if (!matchPattern(integer, m_ConstantInt(&number)))
    return std::nullopt;
  return number.getSExtValue();
}

ElementBytes::ElementBytes(ElementsAttr elements) {
  if (auto resource = dyn_cast<DenseResourceElementsAttr>(elements)) {
    borrowed = resource.getData();
    return;
  }
  auto dense = cast<DenseElementsAttr>(elements);
  if (!dense.isSplat()) {
    borrowed = dense.getRawData();
    return;
  }
  for (int64_t i = 0; i < dense.getNumElements(); ++i)
    llvm::append_range(owned, dense.getRawData());
}

LogicalResult verifyElements(Operation *op, ElementsAttr elements) {
  if (!isStorageType(elements.getElementType()))
    return op->emitOpError("needs data of type f32, f16, bf16, i8, ui8, i16, i32 or i64");
  if (isa<DenseElementsAttr>(elements))
    return success();
  auto resource = dyn_cast<DenseResourceElementsAttr>(elements);
  if (!resource)
    return op->emitOpError("needs dense data");
  size_t expected = elements.getNumElements() * byteWidth(elements.getElementType());
  if (resource.getData().size() != expected)
    return op->emitOpError("needs a resource of ")
           << expected << " bytes, not " << resource.getData().size();
  return success();
}

} // namespace ingot
