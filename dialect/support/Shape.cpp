#include "dialect/support/Shape.h"

#include "dialect/support/Polynomial.h"

#include "llvm/ADT/StringExtras.h"

namespace ingot {

ShapeRef::operator ArrayRef<int64_t>() const {
  if (!isOpen())
    return stored();
  // The model will be refused, but until then these must be numbers that last.
  Shape numbers = llvm::to_vector_of<int64_t>(*this);
  auto &kept = ExtentScope::tables().shapes[describe(numbers)];
  if (kept.empty())
    kept.append(numbers);
  return ShapeRef(kept).stored();
}

bool agree(ShapeRef a, ShapeRef b, Location where) {
  return llvm::equal(a, b, [&](Extent x, Extent y) { return agree(x, y, where); });
}

std::optional<Shape> broadcastShape(ShapeRef a, ShapeRef b, Location where) {
  Shape shape = joined(b.drop_back(std::min(a.size(), b.size())), a);
  for (auto [own, other] : llvm::zip(llvm::reverse(shape), llvm::reverse(b))) {
    if (own != 1 && other != 1 && !agree(own, other, where))
      return std::nullopt;
    if (own == 1 || (other != 1 && own.isOpen() &&
                     (!other.isOpen() || other.text().size() < own.text().size())))
      own = other;
  }
  return shape;
}

static std::string listed(ShapeRef shape) {
  return llvm::join(llvm::map_range(shape, std::mem_fn(&Extent::text)), ", ");
}

std::string describe(ShapeRef shape) { return "[" + listed(shape) + "]"; }

RankedTensorType tensorType(ShapeRef shape, Type element) {
  if (!shape.isOpen())
    return RankedTensorType::get(shape.stored(), element);
  auto entry = ExtentScope::tables().shapes.try_emplace(listed(shape), shape).first;
  auto extents = llvm::map_to_vector(shape, [](Extent extent) {
    return extent.isOpen() ? ShapedType::kDynamic : extent.stored();
  });
  return RankedTensorType::get(extents, element,
                               StringAttr::get(element.getContext(), entry->getKey()));
}

ShapeRef shapeOf(RankedTensorType type) {
  auto text = dyn_cast_if_present<StringAttr>(type.getEncoding());
  if (!text)
    return type.getShape();
  auto [entry, isNew] = ExtentScope::tables().shapes.try_emplace(text.getValue());
  // Commas in parentheses are part of an extent.
  std::string pending;
  for (StringRef part : llvm::split(isNew ? text.getValue() : "", ',')) {
    pending += (pending.empty() ? "" : ",") + part.str();
    if (isNew && llvm::count(pending, '(') == llvm::count(pending, ')'))
      entry->second.push_back(parseExtent(std::exchange(pending, "")).value_or(-1));
  }
  return entry->second;
}

bool isShaped(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  if (!tensor || !tensor.getEncoding())
    return tensor && tensor.hasStaticShape();
  return llvm::equal(shapeOf(tensor), tensor.getShape(), [](Extent extent, int64_t plain) {
    return extent.isOpen() ? plain == ShapedType::kDynamic : plain == extent.stored() && plain >= 0;
  });
}

static ParseResult parseInto(OpAsmParser &parser, int64_t &stored) {
  std::string text;
  if (parser.parseOptionalString(&text))
    return parser.parseInteger(stored);
  std::optional<Extent> extent = parseExtent(text);
  if (!extent)
    return parser.emitError(parser.getCurrentLocation(), "expected a formula of dimensions");
  stored = extent->stored();
  return success();
}

static void printFrom(OpAsmPrinter &printer, Extent extent) {
  printer << (extent.isOpen() ? '"' + extent.text() + '"' : extent.text());
}

ParseResult parseExtents(OpAsmParser &parser, DenseI64ArrayAttr &extents) {
  SmallVector<int64_t> stored;
  ParseResult result = parser.parseCommaSeparatedList(
      OpAsmParser::Delimiter::Square, [&] { return parseInto(parser, stored.emplace_back()); });
  extents = parser.getBuilder().getDenseI64ArrayAttr(stored);
  return result;
}

void printExtents(OpAsmPrinter &printer, Operation *, DenseI64ArrayAttr extents) {
  printer << '[';
  llvm::interleaveComma(extents.asArrayRef(), printer,
                        [&](Extent one) { printFrom(printer, one); });
  printer << ']';
}

ParseResult parseOneExtent(OpAsmParser &parser, IntegerAttr &extent) {
  int64_t stored = 0;
  ParseResult result = parseInto(parser, stored);
  extent = parser.getBuilder().getI64IntegerAttr(stored);
  return result;
}

void printOneExtent(OpAsmPrinter &printer, Operation *, IntegerAttr extent) {
  printFrom(printer, extent.getInt());
}

} // namespace ingot
