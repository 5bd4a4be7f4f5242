// Slices, whose places and sizes may depend on data.
#include "compiler/import/common/StridedSlice.h"
#include "compiler/import/common/Terms.h"
#include "compiler/import/tflite/Operators.h"

namespace ingot::tflite {
namespace {

/// As Python reads an index. With a `stride`, it is a bound of a range, and clamped.
Value fromFront(Node &node, Value index, Extent extent, int64_t stride = 0) {
  auto number = [&, type = elementOf(index)](Extent value) { return node.constant(value, type); };
  Value isNegative = node.compare(Comparison::Less, index, number(0));
  index = node.select(isNegative, node.add(index, number(extent)), index);
  if (stride == 0)
    return index;
  int64_t low = stride > 0 ? 0 : -1;
  index = node.maximum(index, number(low));
  return node.minimum(index, number(extent + low));
}

/// The `count` indices of `[begin : begin + span : stride]`. Where clamping would leave fewer, they
/// lie outside the axis, so the run fails.
Value rangeAt(Node &node, Value begin, Extent extent, int64_t span, int64_t stride, int64_t count,
              bool offset) {
  auto number = [&](int64_t value) { return node.like(begin, static_cast<double>(value)); };
  Value first = fromFront(node, begin, extent, stride);
  Value end = fromFront(node, node.add(offset ? first : begin, number(span)), extent, stride);
  Value indices = node.add(first, node.iota(count, elementOf(begin), 0, stride));
  Value isInside = node.compare(stride > 0 ? Comparison::Less : Comparison::Greater, indices, end);
  return node.select(isInside, indices, number(-1));
}

/// The indices of `[begin : end : stride]`, however many they are. Null bounds are left out.
Value rangeBetween(Node &node, Value begin, Value end, Extent extent, int64_t stride, bool offset) {
  Type type = elementOf(begin ? begin : end);
  Extent low = stride > 0 ? 0 : -1, high = extent + low;
  Value first =
      begin ? fromFront(node, begin, extent, stride) : node.constant(stride > 0 ? low : high, type);
  Value last = end ? fromFront(node, offset ? node.add(first, end) : end, extent, stride)
                   : node.constant(stride > 0 ? high : low, type);
  Value zero = node.like(first, 0);
  Value count = node.sub(
      zero, node.binary(BinaryKind::FloorDiv, node.sub(first, last), node.constant(stride, type)));
  return node.add(first,
                  node.iota(node.extentOf(node.maximum(count, zero), 0, extent), type, 0, stride));
}

/// An entry that begins at run time is gathered first, and the slice then takes all of that axis.
void importStridedSlice(Node &node) {
  const auto &options = node.options<schema::StridedSliceOptions>();
  SliceIndices slice{{},
                     {},
                     node.integers(3, "strides"),
                     {options.begin_mask(), options.end_mask(), options.ellipsis_mask(),
                      options.new_axis_mask(), options.shrink_axis_mask()},
                     options.offset()};
  Value input = node.input(0), begin = node.plainInput(1), end = node.plainInput(2);
  int64_t entries = std::ssize(slice.strides);
  auto fits = [&](Value list) { return isPlainInteger(list) && product(shapeOf(list)) == entries; };
  if (node.failed() ||
      !node.require(entries < 32 && fits(begin) && fits(end) &&
                        !llvm::is_contained(slice.strides, 0),
                    "a begin, an end and a stride other than 0 for each axis that it names"))
    return;
  SmallVector<Affine> begins = termsOf(begin), ends = termsOf(end);
  uint32_t indexed = ((1U << entries) - 1) & ~(slice.masks.ellipsis | slice.masks.newAxis);
  for (int64_t i : llvm::seq(entries)) {
    auto has = [&](uint32_t mask) { return (mask >> i & 1) != 0; };
    bool picks = has(slice.masks.shrinkAxis), isOpen = has(slice.masks.end) && !picks;
    Affine first = has(indexed & ~slice.masks.begin) ? begins[i] : Affine();
    Affine last = has(indexed) && !picks && !isOpen ? ends[i] : Affine();
    std::optional<Extent> from = first.tensor ? node.knownExtent(begin, i) : Extent(first.offset);
    std::optional<Extent> to = last.tensor ? node.knownExtent(end, i) : Extent(last.offset);
    slice.begin.push_back(from.value_or(0));
    slice.end.push_back(to.value_or(0));
    if (from && to)
      continue;
    std::optional<int64_t> span = picks ? 1 : distance(slice.offset ? Affine() : first, last);
    uint32_t earlier = (1U << i) - 1;
    int64_t axis = slice.masks.ellipsis & earlier
                       ? rankOf(input) - std::popcount(indexed & ~earlier)
                       : std::popcount(indexed & earlier);
    if (!node.require(axis >= 0 && axis < rankOf(input), "no more indices than axes"))
      return;
    int64_t stride = picks ? 1 : slice.strides[i].stored();
    Extent extent = shapeOf(input)[axis];
    auto entry = [&](Value list) { return node.slice(node.reshape(list, entries), 0, i, 1); };
    Value indices = picks ? fromFront(node, entry(begin), extent)
                    : span && !isOpen
                        ? rangeAt(node, entry(begin), extent, *span, stride,
                                  std::max<int64_t>(ceilDiv(*span, stride), 0), slice.offset)
                        : rangeBetween(node, has(slice.masks.begin) ? Value() : entry(begin),
                                       isOpen ? Value() : entry(end), extent, stride, slice.offset);
    input = node.take(input, axis, indices);
    if (node.failed())
      return;
    slice.begin.back() = 0;
    slice.end.back() = shapeOf(input)[axis];
    slice.strides[i] = 1;
  }
  node.define(stridedSlice(node, input, slice));
}

void importSlice(Node &node) {
  Value input = node.input(0), begin = node.plainInput(1), sizes = node.plainInput(2);
  Shape vector{rankOf(input)}, firsts, shape;
  if (node.failed() ||
      !node.require(shapeOf(begin) == vector && shapeOf(sizes) == vector,
                    "a begin and a size for each axis") ||
      !node.outputType())
    return;
  for (auto [i, extent, start, length] :
       llvm::enumerate(shapeOf(input), termsOf(begin), termsOf(sizes))) {
    std::optional<Extent> first = start.tensor ? node.knownExtent(begin, i) : Extent(start.offset);
    std::optional<Extent> size = length.tensor ? node.knownExtent(sizes, i) : Extent(length.offset);
    if (!size || (*size == -1 && !first)) {
      node.graph.openSlices[node.table.outputs()->Get(0)] = {input, begin, sizes};
      return;
    }
    shape.push_back(*size == -1 ? extent - *first : *size);
    if (first)
      firsts.push_back(*first);
  }
  node.define(firsts.size() == shape.size()
                  ? node.move<SliceOp>(input, firsts, shape, Shape(shape.size(), 1))
                  : node.move<DynamicSliceOp>(input, begin, shape));
}

/// Whether a slice is `input[first : first + size]`, with all of the other axes.
bool isRange(const OpenSlice &slice, const Affine &first, const Affine &size) {
  SmallVector<Affine> begin = termsOf(slice.begin), sizes = termsOf(slice.sizes);
  auto isWhole = [&](int64_t i) {
    return begin[i] == Affine::constant(0) &&
           (sizes[i] == Affine::constant(-1) ||
            (!sizes[i].tensor && shapeOf(slice.input)[i] == sizes[i].offset));
  };
  return begin[0] == first && sizes[0] == size &&
         llvm::all_of(llvm::seq<int64_t>(1, rankOf(slice.input)), isWhole);
}

using enum schema::Builtin;

} // namespace

ArrayRef<Entry> sliceOperators() {
  static constexpr Entry table[] = {
      {SLICE, importSlice, 3, Any | Complex},
      {STRIDED_SLICE, importStridedSlice, 4, Any | Complex},
  };
  return table;
}

Value OpenSlice::build(ImplicitLocOpBuilder &place) const {
  OperatorBuilder b(place);
  Value rest = b.sub(b.constant(shapeOf(input), elementOf(begin)), begin);
  Value counts = b.select(b.compare(Comparison::Equal, sizes, b.like(sizes, -1)),
                          b.cast(rest, elementOf(sizes)), sizes);
  Shape shape;
  for (auto [i, extent] : llvm::enumerate(shapeOf(input))) {
    std::optional<Extent> first = b.knownExtent(begin, i), size = b.knownExtent(sizes, i);
    shape.push_back(size && *size != -1 ? *size
                    : size && first     ? extent - *first
                                        : b.extentOf(counts, i, extent));
  }
  return b.move<DynamicSliceOp>(input, begin, shape);
}

bool importSplice(Node &node) {
  Graph &graph = node.graph;
  const auto &parts = list(node.table.inputs());
  if (node.code() != CONCATENATION || parts.size() != 3 || parts[1] == absent)
    return false;
  const auto &options = node.options<schema::ConcatenationOptions>();
  if (options.axis() != 0 || options.activation() != schema::Activation::NONE)
    return false;
  OpenSlice head = graph.openSlices.lookup(parts[0]), tail = graph.openSlices.lookup(parts[2]);
  if (!head.input || head.input != tail.input)
    return false;
  Affine place = termOf(head.sizes), next = place;
  ++next.offset;
  if (!isRange(head, Affine::constant(0), place) || !isRange(tail, next, Affine::constant(-1)))
    return false;
  Value entry = graph.read(parts[1]);
  if (!entry)
    node.setFailed();
  Value index = node.reshape(node.slice(head.sizes, 0, 0, 1), {1, 1});
  node.define(node.move<ScatterOp>(head.input, index, entry));
  return true;
}

} // namespace ingot::tflite
