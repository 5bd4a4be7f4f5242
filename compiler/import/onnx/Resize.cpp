// Resizing, an axis at a time. Positions and weights are worked out at compile time, unless an
// extent is open, or an input gives the scales or the region of interest.
#include "compiler/import/onnx/Array.h"
#include "compiler/import/onnx/Operators.h"

#include <cmath>

namespace ingot::onnx {
namespace {

enum class Mode : uint8_t { Nearest, Linear, Cubic };
enum class Mapping : uint8_t { HalfPixel, Symmetric, PyTorch, Corners, Asymmetric, Shifted, Crop };
enum class Tie : uint8_t { PreferFloor, PreferCeil, Floor, Ceil };

struct Axis {
  int64_t along;
  Extent from, to = 0;
  double scale = 1;
  /// In place of `scale`, if only a run knows it.
  std::optional<Array> lateScale = {};
  /// The region of interest, as fractions of the axis.
  double start = 0, end = 1;
};

class Resizer {
public:
  explicit Resizer(Node &node)
      : node(node), mode(static_cast<Mode>(node.choice("mode", {"nearest", "linear", "cubic"}))),
        antialias(node.flag("antialias")), excludeOutside(node.flag("exclude_outside")),
        cubic(node.floatAttr("cubic_coeff_a", -0.75F)) {
    node.ignore({"extrapolation_value", "keep_aspect_ratio_policy"});
    node.ignoreInput(1);
    node.ignoreInput(2);
    if (isOld())
      return;
    mapping = static_cast<Mapping>(
        node.choice("coordinate_transformation_mode",
                    {"half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "align_corners",
                     "asymmetric", "tf_half_pixel_for_nn", "tf_crop_and_resize"}));
    tie = static_cast<Tie>(
        node.choice("nearest_mode", {"round_prefer_floor", "round_prefer_ceil", "floor", "ceil"}));
  }

  void run() {
    Array x = operand(node);
    SmallVector<Axis> axes = readAxes();
    if (mapping == Mapping::Crop && !node.known(node.input(1)))
      return node.define(cropAtRunTime(axes));
    llvm::erase_if(axes, [](const Axis &axis) {
      return axis.from == axis.to && axis.scale == 1 && !axis.lateScale && axis.start == 0 &&
             axis.end == 1;
    });
    // With the channels last, whole rows of them move at once.
    bool isImage = x.rank() > 2 && llvm::all_of(axes, [](const Axis &a) { return a.along > 1; });
    x = isImage ? x.moveAxis(1, -1) : x;
    x = mode == Mode::Nearest ? x : asFloats(x);
    for (Axis &axis : llvm::reverse(axes)) {
      axis.along -= isImage ? 1 : 0;
      if (axis.lateScale || axis.from.isOpen() || axis.to.isOpen())
        x = resizeAtRunTime(x, axis);
      else if (node.require(axis.from > 0, "an input that is not empty"))
        x = mode == Mode::Nearest ? nearest(x, axis) : interpolate(x, axis);
    }
    for (const Axis &axis : axes)
      if (mapping == Mapping::Crop && !node.failed())
        x = extrapolate(x, axis);
    x = asResult(x);
    node.define(isImage ? x.moveAxis(-1, 1) : x);
  }

private:
  /// Upsample, and Resize when it had only scales.
  bool isOld() const { return node.opset < 11; }

  Array asFloats(const Array &x) const { return x.cast(node.builder.getF32Type()); }

  /// As in ONNX Runtime, a plain linear filter truncates integers and the others round. A result
  /// that misses a whole number only by rounding errors is that number.
  Array asResult(const Array &x) const {
    Array input = operand(node);
    if (input.isFloat() || !x.isFloat())
      return x.castLike(input);
    if (mode != Mode::Linear || antialias)
      return x.apply(UnaryKind::Round).castLike(input);
    Array whole = x.apply(UnaryKind::Round);
    Array isWhole = (x - whole).apply(UnaryKind::Abs) <= whole.apply(UnaryKind::Abs) * 0x1p-22;
    return where(isWhole, whole, x).castLike(input);
  }

  Array cropAtRunTime(ArrayRef<Axis> axes) const {
    Array x = asFloats(operand(node)),
          region = asFloats(operand(node, 1)).reshape({2, std::ssize(axes)});
    node.require(mode != Mode::Cubic && !antialias && x.size() != 0,
                 "to know its region of interest at compile time, for this filter");
    Array isInside(node, node.scalar(1, node.builder.getI1Type()));
    for (auto [i, axis] : llvm::enumerate(axes)) {
      Array bounds = region.at(1, static_cast<int64_t>(i)), start = bounds.at(0, 0),
            end = bounds.at(0, 1);
      auto last = static_cast<double>(axis.from - 1), gaps = static_cast<double>(axis.to - 1);
      Array places = asFloats(counting(node, axis.to));
      Array at = gaps > 0 ? start * last + places * (end - start) * last / gaps
                          : places + (start + end) * (last / 2);
      Shape along = joined(axis.to, trailing(x, axis));
      isInside = isInside & equal(at.clamp(0, last), at).reshape(along);
      auto read = [&](const Array &whole) {
        return x.take(axis.along, whole.cast(node.builder.getI32Type()).clamp(0, last));
      };
      Array low = at.apply(UnaryKind::Floor), fraction = (at - low).reshape(along);
      std::array rounded{(at - 0.5).apply(UnaryKind::Ceil), (at + 0.5).apply(UnaryKind::Floor), low,
                         at.apply(UnaryKind::Ceil)};
      x = mode == Mode::Nearest ? read(rounded[static_cast<size_t>(tie)])
                                : read(low) * (1 - fraction) + read(low + 1) * fraction;
    }
    return asResult(where(isInside, x, node.floatAttr("extrapolation_value", 0)));
  }

  SmallVector<Axis> readAxes() {
    Array x = operand(node);
    SmallVector<Axis> axes;
    auto all = llvm::to_vector(llvm::seq(x.rank()));
    for (int64_t along : resolveAxes(node, node.intsAttr("axes", all), x.rank()))
      axes.push_back({.along = along, .from = x.extent(along)});
    if (mapping == Mapping::Crop && node.known(node.input(1))) {
      SmallVector<double> region = node.reals(1, "region of interest");
      if (!node.require(region.size() == 2 * axes.size(), "a start and an end for each axis"))
        return {};
      for (auto [i, axis] : llvm::enumerate(axes))
        std::tie(axis.start, axis.end) = std::pair(region[i], region[axes.size() + i]);
    }
    node.input(3) && operand(node, 3).size() != 0 ? readSizes(axes) : readScales(axes);
    return axes;
  }

  void setSize(Axis &axis, double size) {
    constexpr int64_t longest = 1 << 22;
    node.require(size <= longest, "a size of at most " + Twine(longest));
    axis.to = requireTable(node, size) ? static_cast<int64_t>(size) : 0;
  }

  void scaleAtRunTime(Axis &axis, const Array &scale) const {
    axis.to =
        node.extentOf((axis.from * scale).apply(UnaryKind::Floor).cast(node.builder.getI64Type()));
  }

  void readScales(MutableArrayRef<Axis> axes) {
    if (Array given = operand(node, isOld() ? 1 : 2);
        given && !node.has("scales") && !node.known(given)) {
      given = asFloats(given).reshape(std::ssize(axes));
      for (auto [i, axis] : llvm::enumerate(axes))
        scaleAtRunTime(axis, *(axis.lateScale = given.checked(0 < given).at(0, i)));
      return;
    }
    SmallVector<double> scales = node.has("scales")
                                     ? llvm::to_vector_of<double>(node.floatsAttr("scales"))
                                     : node.reals(isOld() ? 1 : 2, "scales");
    node.require(scales.size() == axes.size() && llvm::all_of(scales, isValidScale),
                 "a positive scale for each axis");
    for (auto [axis, scale] : llvm::zip(axes, scales)) {
      axis.scale = scale;
      if (axis.from.isOpen())
        scaleAtRunTime(axis, {node, node.scalar(scale)});
      else
        setSize(axis, static_cast<float>(static_cast<double>(axis.from) * scale));
    }
  }

  void stretch(Axis &axis, Extent size) {
    if (Extent times = exactQuotient(size, axis.from).value_or(0); times && !times.isOpen())
      axis.scale = static_cast<double>(times);
    else
      axis.lateScale = asFloats(integer(node, size)) / axis.from;
    axis.to = size;
  }

  void readSizes(MutableArrayRef<Axis> axes) {
    Shape given = node.extents(3, "sizes");
    if (!node.require(given.size() == axes.size(), "a size for each axis"))
      return;
    size_t policy =
        node.choice("keep_aspect_ratio_policy", {"stretch", "not_larger", "not_smaller"});
    if (policy == 0 && (given.isOpen() || operand(node).shape().isOpen())) {
      for (auto [axis, size] : llvm::zip_equal(axes, given))
        stretch(axis, size);
      return;
    }
    SmallVector<double> sizes(given.begin(), given.end()), scales;
    for (auto [axis, size] : llvm::zip_equal(axes, sizes))
      scales.push_back(size == 0 && axis.from == 0 ? 1 : size / static_cast<double>(axis.from));
    double common = policy == 1 ? *llvm::min_element(scales) : *llvm::max_element(scales);
    for (auto [axis, size, scale] : llvm::zip_equal(axes, sizes, scales)) {
      axis.scale = policy == 0 ? scale : common;
      setSize(axis, policy == 0 ? size : std::round(common * static_cast<double>(axis.from)));
    }
  }

  /// Where in the input entry `i` of the result lies. Rounding to f32 makes a position whole that
  /// misses only by the rounding of a scale.
  double position(const Axis &axis, int64_t i) const {
    return static_cast<float>(exactPosition(axis, static_cast<double>(i)));
  }

  double exactPosition(const Axis &axis, double i) const {
    auto from = static_cast<double>(axis.from), to = static_cast<double>(axis.to);
    double centre = static_cast<float>((i + 0.5) / axis.scale);
    switch (mapping) {
    case Mapping::HalfPixel:
      return centre - 0.5;
    case Mapping::Symmetric:
      return (from - to / axis.scale) / 2 + centre - 0.5;
    case Mapping::PyTorch:
      return to > 1 ? centre - 0.5 : 0;
    case Mapping::Corners:
      return to > 1 ? i * (from - 1) / (to - 1) : 0;
    case Mapping::Asymmetric:
      return i / axis.scale;
    case Mapping::Shifted:
      return centre;
    case Mapping::Crop:
      return (axis.start + (axis.end - axis.start) * (to > 1 ? i / (to - 1) : 0.5)) * (from - 1);
    }
    llvm_unreachable("unknown mapping");
  }

  /// NaN gives 0.
  static int64_t inside(const Axis &axis, double place) {
    return static_cast<int64_t>(std::fmin(std::fmax(place, 0), static_cast<double>(axis.from - 1)));
  }

  /// Also says whether each entry is only repeated.
  std::pair<Shape, bool> nearestIndices(const Axis &axis) const {
    Tie rule = isOld() && axis.scale < 1 ? Tie::Ceil : tie;
    Shape indices;
    int64_t times = std::max<int64_t>(axis.to / axis.from, 1);
    bool repeats = axis.to == times * axis.from;
    for (int64_t i : llvm::seq<int64_t>(axis.to)) {
      double at = position(axis, i);
      std::array rounded{std::ceil(at - 0.5), std::floor(at + 0.5), std::floor(at), std::ceil(at)};
      indices.push_back(inside(axis, rounded[static_cast<size_t>(rule)]));
      repeats = repeats && indices.back() == i / times;
    }
    return {indices, repeats};
  }

  Array nearest(const Array &x, const Axis &axis) const {
    auto [indices, repeats] = nearestIndices(axis);
    return repeats ? x.repeat(axis.along, axis.to / axis.from) : x.pick(axis.along, indices);
  }

  /// `position`, for all entries.
  Array positions(const Axis &axis, const Array &scale) const {
    Array i = asFloats(counting(node, axis.to)), centre = (i + 0.5) / scale;
    switch (mapping) {
    case Mapping::Symmetric:
      return (axis.from - axis.to / scale) / 2 + centre - 0.5;
    case Mapping::PyTorch:
      return (centre - 0.5) * indicator(axis.to > 1);
    case Mapping::Corners:
      return i * (axis.from - 1) / greater(axis.to - 1, 1);
    case Mapping::Asymmetric:
      return i / scale;
    default:
      return mapping == Mapping::Shifted ? centre : centre - 0.5;
    }
  }

  Array resizeAtRunTime(const Array &x, const Axis &axis) const {
    constexpr double mostRepeats = 64;
    if (!node.require(mapping != Mapping::Crop && !(axis.lateScale && antialias),
                      "to know its scales at compile time, for this filter or mapping"))
      return x;
    // With a whole scale, all but two mappings treat each entry as they do the three of a short
    // axis.
    if (auto times = static_cast<int64_t>(std::min(axis.scale, mostRepeats));
        mode == Mode::Nearest && !axis.lateScale && axis.to == axis.from * times &&
        mapping != Mapping::Corners &&
        nearestIndices({axis.along, 3, 3 * times, axis.scale}).second)
      return x.repeat(axis.along, times);

    Array scale = axis.lateScale.value_or(Array(node, node.scalar(axis.scale))),
          at = positions(axis, scale);
    auto inside = [&](const Array &place) { return minimum(maximum(place, 0), axis.from - 1); };
    auto read = [&](const Array &place) {
      return x.take(axis.along, inside(place).cast(node.builder.getI32Type()));
    };
    Array low = at.apply(UnaryKind::Floor);
    if (mode == Mode::Nearest) {
      std::array rounded{(at - 0.5).apply(UnaryKind::Ceil), (at + 0.5).apply(UnaryKind::Floor), low,
                         at.apply(UnaryKind::Ceil)};
      return read(isOld() ? where(scale < 1, rounded.back(), low)
                          : rounded[static_cast<size_t>(tie)]);
    }
    double squeeze = antialias ? std::min(axis.scale, 1.0) : 1,
           reach = std::ceil((mode == Mode::Linear ? 1 : 2) / squeeze);
    node.require(reach <= mostRepeats, "a filter of fewer taps");
    Arrays places, weights;
    for (int tap = 0; !node.failed() && tap < 2 * reach; ++tap) {
      Array place = places.emplace_back(low + (tap + 1 - reach)),
            d = (place - at).apply(UnaryKind::Abs) * squeeze;
      Array own = mode == Mode::Linear
                      ? maximum(1 - d, 0)
                      : where(d <= 1, ((cubic + 2) * d - (cubic + 3)) * d * d + 1,
                              where(d < 2, cubic * (((d - 5) * d + 8) * d - 4), 0));
      weights.push_back(excludeOutside ? where(equal(inside(place), place), own, 0) : own);
    }
    Array total = at.constant(0), sum = x.constant(0);
    for (const Array &own : weights)
      total = total + own;
    for (auto [place, own] : llvm::zip_equal(places, weights))
      sum = sum + read(place) * (own / total).reshape(joined(axis.to, trailing(x, axis)));
    return sum;
  }

  /// The filter at a distance from its centre.
  double weight(double d) const {
    if (mode == Mode::Linear)
      return std::max(1 - d, 0.0);
    if (d <= 1)
      return ((cubic + 2) * d - (cubic + 3)) * d * d + 1;
    return d < 2 ? cubic * (((d - 5) * d + 8) * d - 4) : 0;
  }

  Array interpolate(const Array &x, const Axis &axis) const {
    double squeeze = antialias ? std::min(axis.scale, 1.0) : 1;
    double reach = std::ceil((mode == Mode::Linear ? 1 : 2) / squeeze);
    if (axis.to == 0 || !requireTable(node, 2 * reach * static_cast<double>(axis.to)))
      return x.slice(axis.along, 0, 0);
    auto taps = static_cast<int64_t>(2 * reach);
    // Both are `[taps, to]`.
    Shape indices(taps * axis.to);
    std::vector<float> weights(indices.size());
    for (int64_t i : llvm::seq<int64_t>(axis.to)) {
      double at = position(axis, i), total = 0;
      for (int64_t tap : llvm::seq(taps)) {
        double place = std::floor(at) - reach + 1 + static_cast<double>(tap);
        int64_t index = indices[tap * axis.to + i] = inside(axis, place);
        if (!excludeOutside || static_cast<double>(index) == place)
          total += weights[tap * axis.to + i] =
              static_cast<float>(weight(std::abs(place - at) * squeeze));
      }
      for (int64_t tap : llvm::seq(taps))
        weights[tap * axis.to + i] /= static_cast<float>(total);
    }
    Array factors = floats(node, joined({taps, axis.to}, trailing(x, axis)), weights);
    if (taps == 2) {
      auto term = [&](int64_t tap) {
        return x.pick(axis.along, ShapeRef(indices).slice(tap * axis.to, axis.to)) *
               factors.at(0, tap);
      };
      Array first = term(0);
      return first + term(1);
    }
    Array terms = x.pick(axis.along, indices).regroup(axis.along, 1, {taps, axis.to}) * factors;
    return terms.sum(axis.along).at(axis.along, 0);
  }

  static Shape trailing(const Array &x, const Axis &axis) {
    return Shape(std::max<int64_t>(x.rank() - 1 - axis.along, 0), 1);
  }

  Array extrapolate(const Array &x, const Axis &axis) const {
    std::vector<float> positions;
    for (int64_t i : llvm::seq<int64_t>(axis.to))
      positions.push_back(static_cast<float>(position(axis, i)));
    Array at = floats(node, joined(axis.to, trailing(x, axis)), positions);
    return where(equal(at.clamp(0, static_cast<double>(axis.from - 1)), at), x,
                 node.floatAttr("extrapolation_value", 0));
  }

  Node &node;
  Mode mode;
  Mapping mapping = Mapping::Asymmetric;
  Tie tie = Tie::Floor;
  bool antialias, excludeOutside;
  double cubic;
};

void importResize(Node &node) { Resizer(node).run(); }

} // namespace

ArrayRef<Entry> resizeOperators() {
  static constexpr Entry entries[] = {
      {"Resize", importResize},
      {"Upsample", importResize},
  };
  return entries;
}

} // namespace ingot::onnx
