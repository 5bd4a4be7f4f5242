// Pools over windows of one to three axes, or over whole images.
#include "compiler/import/onnx/Array.h"
#include "compiler/import/onnx/Operators.h"
#include "compiler/import/onnx/Quantization.h"
#include "compiler/import/onnx/Window.h"

namespace ingot::onnx {
namespace {

/// The windows of an input whose channels are first. Its methods take and give channels last.
class Pool {
public:
  Pool(Node &node, Value input) : node(node), window(node, input, node.intsAttr("kernel_shape")) {
    window.padToSame();
    declaredAfter = window.after;
    for (int64_t i : llvm::seq(window.rank())) {
      Extent start = window.before[i] + window.extents[i], stride = window.strides[i];
      Extent room = start + window.after[i] - window.span(i);
      // Under ceil_mode a last window may overhang, if it starts before the input ends.
      if (node.flag("ceil_mode"))
        window.after[i] +=
            indicator(roundUp(room, stride) < start) * (roundUp(room, stride) - room);
    }
  }

  Value sum(Value input) { return combine(Reduction::Sum, windows(input, 0)); }

  Value average(Value input) {
    Value sums = sum(input);
    if (node.failed())
      return {};
    Value counts = node.scalar(1);
    for (int64_t i : llvm::seq(window.rank()))
      counts = node.mul(counts, coverage(i, shapeOf(sums)[1 + i]));
    return node.div(sums, counts);
  }

  Value greatest(Value input) {
    bool isPlain = window.rank() <= 2;
    for (int64_t i : llvm::seq(window.rank()))
      isPlain = isPlain && window.dilations[i] == 1 && surely(window.before[i] < window.size[i]) &&
                surely(window.after[i] < window.size[i]);
    if (!isPlain)
      return combine(Reduction::Max, windows(input, leastOf(input)));
    Window plane = window;
    plane.liftToPlane();
    Type element = elementOf(input);
    Value images = liftToPlane(node, input);
    if (isPlainInteger(input) && element.getIntOrFloatBitWidth() <= 16)
      images = node.reinterpret(images, quantizedType(element, 1, 0));
    Value result = node.move<MaxPool2DOp>(images, plane.size, plane.strides, plane.borders());
    return lowerToRank(node, node.reinterpret(result, element), rankOf(input));
  }

  /// The least entry of `places` at which each window has the value `best`.
  Value placeOf(Value best, Value input, Value places) {
    Type i32 = node.builder.getI32Type();
    Shape apart(shapeOf(best));
    for (int64_t i : llvm::seq(window.rank()))
      apart.insert(apart.begin() + 2 + 2 * i, 1);
    Value values = windows(input, leastOf(input));
    Value beaten = node.create<CompareOp>(node.builder.getI1Type(), Comparison::Less, values,
                                          node.reshape(best, apart));
    Value never = node.scalar(INT32_MAX, i32);
    return combine(Reduction::Min,
                   node.create<SelectOp>(i32, beaten, never, windows(places, INT32_MAX)));
  }

private:
  static double leastOf(Value tensor) {
    return isFloat(tensor) ? -INFINITY : static_cast<double>(rangeOf(storageOf(tensor)).min);
  }

  /// `[batch, place, tap, place, tap, ..., channels]`.
  Value windows(Value input, double fill) {
    Shape before = joined(joined(0, window.before), 0), after = joined(joined(0, window.after), 0);
    Value result =
        fill == 0 ? node.move<PadOp>(input, before, after)
                  : node.move<PadWithOp>(input, node.scalar(fill, elementOf(input)), before, after);
    for (int64_t i : llvm::seq(window.rank())) {
      result = node.move<FramesOp>(result, 1 + 2 * i, window.span(i), window.strides[i]);
      result = node.slice(result, 2 + 2 * i, 0, window.size[i], window.dilations[i]);
    }
    return result;
  }

  Value combine(Reduction kind, Value windows) {
    Shape taps;
    for (int64_t i : llvm::seq(window.rank()))
      taps.push_back(2 + 2 * i);
    return node.failed() ? Value() : node.create<ReduceOp>(elementOf(windows), kind, windows, taps);
  }

  /// How many taps count at each place along an axis, as a tensor that broadcasts to the result.
  Value coverage(int64_t i, Extent places) {
    bool padsCount = node.flag("count_include_pad");
    // ONNX's tests count the taps that overhang the pads. ONNX Runtime and PyTorch do not, which
    // settles it for the pools that frameworks export, and those have no dilations.
    if (padsCount && window.dilations[i] > 1 && window.after[i] != declaredAfter[i])
      node.fail("counts pads in a dilated window that overhangs them, which is ambiguous");
    Extent begin = padsCount ? Extent(0) : window.before[i];
    Extent end = window.before[i] + window.extents[i] + (padsCount ? declaredAfter[i] : Extent(0));
    if (begin == 0 && end == window.before[i] + window.extents[i] + window.after[i])
      return node.scalar(static_cast<double>(window.size[i]));
    if (places.isOpen() || end.isOpen()) {
      Array starts = counting(node, places) * window.strides[i];
      auto tapsBefore = [&](Extent bound) {
        return minimum(maximum(bound - starts + (window.dilations[i] - 1), 0) / window.dilations[i],
                       window.size[i]);
      };
      return (tapsBefore(end) - tapsBefore(begin))
          .cast(node.builder.getF32Type())
          .reshape(joined(places, Shape(window.rank() - i, 1)));
    }
    std::vector<float> counts;
    for (int64_t place : llvm::seq<int64_t>(places)) {
      auto tapsBefore = [&](int64_t bound) {
        return std::clamp<int64_t>(ceilDiv(bound - place * window.strides[i], window.dilations[i]),
                                   0, window.size[i]);
      };
      counts.push_back(static_cast<float>(tapsBefore(end) - tapsBefore(begin)));
    }
    if (!counts.empty() && llvm::all_equal(counts))
      return node.scalar(counts.front());
    return node.constant<float>(joined(places, Shape(window.rank() - i, 1)),
                                node.builder.getF32Type(), counts);
  }

  Node &node;
  Window window;
  Shape declaredAfter;
};

/// Each element's place, if `shape`'s axes lie in memory in this order.
Value placesIn(Node &node, ShapeRef shape, ArrayRef<int64_t> order) {
  Type i32 = node.builder.getI32Type();
  Value places = node.scalar(0, i32);
  Extent stride = 1;
  for (int64_t axis : llvm::reverse(order)) {
    Array offsets = counting(node, shape[axis]) * stride;
    places =
        node.add(places, offsets.reshape(joined(shape[axis], Shape(shape.size() - 1 - axis, 1))));
    stride *= shape[axis];
  }
  return places;
}

void importMaxPool(Node &node) {
  bool isColumnMajor = node.flag("storage_order");
  Pool pool(node, node.input());
  Value input = node.channelsLast(node.input());
  Value best = node.failed() ? Value() : pool.greatest(input);
  node.define(node.channelsFirst(best));
  if (!node.wants(1) || node.failed())
    return;
  ShapeRef shape = shapeOf(node.input());
  auto order = llvm::to_vector(llvm::seq(std::ssize(shape)));
  Value places = node.channelsLast(placesIn(node, shape, order));
  Value found = node.failed() ? Value() : node.channelsFirst(pool.placeOf(best, input, places));
  if (isColumnMajor && !node.failed()) {
    std::reverse(order.begin() + 2, order.end());
    Value renumbered = node.reshape(placesIn(node, shape, order), product(shape));
    found = node.move<GatherOp>(renumbered, node.reshape(found, joined(shapeOf(found), 1)), 0);
  }
  node.define(node.cast(found, node.builder.getI64Type()), 1);
}

void importNhwcMaxPool(Node &node) {
  Pool pool(node, node.channelsFirst(node.input()));
  node.define(node.failed() ? Value() : pool.greatest(node.input()));
}

/// Halves are summed as floats.
Value overWindows(Node &node, Value input, Value (Pool::*method)(Value)) {
  Pool pool(node, input);
  Value images = node.cast(node.channelsLast(input), node.builder.getF32Type());
  return node.failed() ? Value() : node.channelsFirst((pool.*method)(images));
}

Value averagePool(Node &node, Value input) { return overWindows(node, input, &Pool::average); }
Value sumPool(Node &node, Value input) { return overWindows(node, input, &Pool::sum); }

/// Without a `kind`, the mean.
Value overImages(Node &node, Value input, std::optional<Reduction> kind) {
  if (node.failed() || !node.require(rankOf(input) >= 2, "an input with a batch and channels"))
    return {};
  auto axes = llvm::to_vector(llvm::seq<int64_t>(2, rankOf(input)));
  Value result = kind ? node.create<ReduceOp>(elementOf(input), *kind, input, axes)
                      : node.move<MeanOp>(input, axes);
  return node.reshape(result, joined(shapeOf(input).take_front(2), Shape(axes.size(), 1)));
}

Value globalAverage(Node &node, Value input) { return overImages(node, input, std::nullopt); }
Value globalSum(Node &node, Value input) { return overImages(node, input, Reduction::Sum); }
Value globalMax(Node &node, Value input) { return overImages(node, input, Reduction::Max); }

using Pooling = Value (*)(Node &, Value);

template <Pooling pool>
void importFloat(Node &node) {
  if (node.require(isFloat(node.input()), "floats"))
    node.define(node.cast(pool(node, node.input()), elementOf(node.input())));
}

template <Pooling sum>
Value norm(Node &node, Value input) {
  auto power = static_cast<double>(node.intAttr("p", 2));
  Value sizes = node.unary(UnaryKind::Abs, node.cast(input, node.builder.getF32Type()));
  if (power == 2)
    return node.unary(UnaryKind::Sqrt, sum(node, node.unary(UnaryKind::Square, sizes)));
  Value sums = sum(node, node.binary(BinaryKind::Pow, sizes, node.scalar(power)));
  return node.binary(BinaryKind::Pow, sums, node.scalar(1 / power));
}

template <Pooling pool>
void importQLinearPool(Node &node) {
  bool isLast = node.flag("channels_last");
  Value input = dequantizeInputs(node, 0).tensor;
  Value result = pool(node, isLast ? node.channelsFirst(input) : input);
  defineQuantized(node, isLast ? node.channelsLast(result) : result, 3, node.input());
}

} // namespace

ArrayRef<Entry> poolOperators() {
  static constexpr Entry entries[] = {
      {"AveragePool", importFloat<averagePool>},
      {"GlobalAveragePool", importFloat<globalAverage>},
      {"GlobalLpPool", importFloat<norm<globalSum>>},
      {"GlobalMaxPool", importFloat<globalMax>},
      {"LpPool", importFloat<norm<sumPool>>},
      {"MaxPool", importMaxPool},
      {"com.microsoft.NhwcMaxPool", importNhwcMaxPool},
      {"com.microsoft.QLinearAveragePool", importQLinearPool<averagePool>, 2},
      {"com.microsoft.QLinearGlobalAveragePool", importQLinearPool<globalAverage>, 2},
  };
  return entries;
}

} // namespace ingot::onnx
