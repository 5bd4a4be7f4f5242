// Operators that give each region of interest of some images one size.
#include "compiler/import/onnx/Control.h"
#include "compiler/import/onnx/Operators.h"
#include "compiler/import/onnx/Sampler.h"

#include <cmath>

namespace ingot::onnx {
namespace {

/// The images with their channels last, and the regions as rows of `columns` numbers.
std::pair<Array, Array> readRegions(Node &node, int64_t columns, ShapeRef size) {
  Array images = operand(node).real(), regions = operand(node, 1).real();
  requireSizes(node, size, "result's size", 1);
  node.require(images.rank() == 4 && regions.rank() == 2 &&
                   node.agree(regions.extent(1), columns) && size.size() == 2,
               "images, a height and a width, and " + Twine(columns) + " numbers for each region");
  return {images.moveAxis(1, -1), regions};
}

/// From `[regions, height]` and `[regions, width]` to two of `[regions, height * width]`.
Arrays meshGrid(const Array &rows, const Array &columns) {
  Shape shape{rows.extent(0), rows.extent(1), columns.extent(1)};
  return llvm::map_to_vector(Arrays{rows.unsqueeze(2), columns.unsqueeze(1)}, [&](const Array &x) {
    return x.broadcast(shape).regroup(1, 2, shape[1] * shape[2]);
  });
}

/// Whether both of a pair hold, as `[regions, bins, 1]`.
Array holdsInBins(const Array &rows, const Array &columns) {
  Arrays grid = meshGrid(rows, columns);
  return (grid[0] & grid[1]).unsqueeze(2);
}

void defineBins(const Array &bins, ShapeRef size) {
  Node &node = bins.node();
  node.define(bins.regroup(1, 1, size).castLike(operand(node)).moveAxis(-1, 1));
}

/// A bin has as many samples along an axis as `counts` says, so that they are a loop. `add` takes
/// the result so far and a sample's row and column in its bin.
Array overSamples(const Array &start, ArrayRef<Array> counts,
                  function_ref<Array(const Array &, ArrayRef<Array>)> add) {
  constexpr double mostSamples = 1 << 15;
  auto most = [&](const Array &x) {
    Array peak = x.reshape(x.size()).reduce(Reduction::Max, 0).reshape({});
    Array fits = peak <= mostSamples;
    return where(fits, peak, 0)
        .cast(x.node().builder.getI32Type())
        .clamp(0, INFINITY)
        .checked(fits & (0 <= x));
  };
  Array height = most(counts[0]), width = most(counts[1]);
  Array divisor = maximum(width, 1);
  return repeat(height * width, start,
                [&](const Array &i, ArrayRef<Array> now) {
                  Array row = i / divisor;
                  return Arrays{
                      add(now[0], {row.castLike(start), (i - row * divisor).castLike(start)})};
                })
      .front();
}

void importRoiAlign(Node &node) {
  Shape size{node.intAttr("output_height", 1), node.intAttr("output_width", 1)};
  auto [images, regions] = readRegions(node, 4, size);
  bool isMax = node.choice("mode", {"avg", "max"}) == 1;
  bool isCentred = node.opset >= 16 && node.choice("coordinate_transformation_mode",
                                                   {"half_pixel", "output_half_pixel"}) == 0;
  auto ratio = static_cast<double>(node.intAttr("sampling_ratio", 0));
  regions = regions * node.floatAttr("spatial_scale", 1) - (isCentred ? 0.5 : 0);
  Arrays starts, widths, counts;
  for (int64_t axis : {0, 1}) {
    Array start = regions.slice(1, 1 - axis, 1), length = regions.slice(1, 3 - axis, 1) - start;
    Array &width = widths.emplace_back((isCentred ? length : maximum(length, 1)) /
                                       static_cast<double>(size[axis]));
    starts.push_back(start + counting(node, size[axis]).castLike(start) * width);
    counts.push_back(ratio > 0 ? width.constant(ratio).broadcast(width.shape())
                               : width.apply(UnaryKind::Ceil));
  }
  if (node.failed())
    return;
  Array start = images.constant(isMax ? -INFINITY : 0)
                    .broadcast({regions.extent(0), product(size), images.extent(3)});
  Array bins =
      overSamples(start, counts, [&, &pixels = images](const Array &total, ArrayRef<Array> sample) {
        Arrays at, isInside;
        for (int64_t axis : {0, 1}) {
          at.push_back(starts[axis] + (sample[axis] + 0.5) * widths[axis] / counts[axis]);
          isInside.push_back((-1 <= at[axis]) &
                             (at[axis] <= static_cast<double>(pixels.extent(1 + axis))));
        }
        Array terms = Sampler{.padding = Sampler::Border}.terms(pixels, meshGrid(at[0], at[1]),
                                                                node.input(2));
        Array value = terms.reduce(isMax ? Reduction::Max : Reduction::Sum, 2).at(2, 0);
        value = where(holdsInBins(isInside[0], isInside[1]), value, 0);
        return where(holdsInBins(sample[0] < counts[0], sample[1] < counts[1]),
                     isMax ? maximum(total, value) : total + value, total);
      });
  Array count = (counts[0] * counts[1]).unsqueeze(2);
  defineBins(where(0 < count, isMax ? bins : bins / count, 0), size);
}

void importMaxRoiPool(Node &node) {
  Shape size = node.intsAttr("pooled_shape");
  auto [images, regions] = readRegions(node, 5, size);
  Array corners = regions.slice(1, 1, 4) * node.floatAttr("spatial_scale", 1);
  corners = (corners.apply(UnaryKind::Abs) + 0.5).apply(UnaryKind::Floor) *
            corners.apply(UnaryKind::Sign);
  if (node.failed())
    return;
  Arrays starts, counts;
  for (int64_t axis : {0, 1}) {
    Array first = corners.slice(1, 1 - axis, 1), bin = counting(node, size[axis]).castLike(first);
    Array width =
        maximum(corners.slice(1, 3 - axis, 1) - first + 1, 1) / static_cast<double>(size[axis]);
    auto inside = [&, extent = images.extent(1 + axis)](const Array &x) {
      return (x + first).clamp(0, static_cast<double>(extent));
    };
    starts.push_back(inside((bin * width).apply(UnaryKind::Floor)));
    counts.push_back(inside(((bin + 1) * width).apply(UnaryKind::Ceil)) - starts.back());
  }
  Array choices = regions.at(1, 0).cast(node.builder.getI32Type());
  Array start =
      images.constant(-INFINITY).broadcast({regions.extent(0), product(size), images.extent(3)});
  Array bins =
      overSamples(start, counts, [&, &pixels = images](const Array &best, ArrayRef<Array> sample) {
        Arrays at = meshGrid(starts[0] + sample[0], starts[1] + sample[1]);
        Array value = Sampler{Sampler::Nearest, Sampler::Border}.samples(pixels, at, choices);
        return where(holdsInBins(sample[0] < counts[0], sample[1] < counts[1]) & (best < value),
                     value, best);
      });
  defineBins(where(holdsInBins(0 < counts[0], 0 < counts[1]), bins, 0), size);
}

/// A region's top, left, bottom and right are fractions of its image.
void importCropAndResize(Node &node) {
  Shape size = node.integers(3, "crop size");
  auto [images, regions] = readRegions(node, 4, size);
  bool isNearest = node.choice("mode", {"bilinear", "nearest"}) == 1;
  if (node.failed())
    return;
  Arrays at, isInside;
  for (int64_t axis : {0, 1}) {
    auto last = static_cast<double>(images.extent(1 + axis) - 1),
         gaps = static_cast<double>(size[axis] - 1);
    Array start = regions.slice(1, axis, 1), end = regions.slice(1, 2 + axis, 1);
    Array i = counting(node, size[axis]).castLike(start);
    Array x = gaps == 0
                  ? (start + end) * (last / 2)
                  : where(i < gaps, start * last + i * ((end - start) * last / gaps), end * last);
    isInside.push_back((0 <= x) & (x <= last));
    at.push_back(isNearest ? (x + 0.5).apply(UnaryKind::Floor) : x);
  }
  Sampler sampler{isNearest ? Sampler::Nearest : Sampler::Linear, Sampler::Border};
  Array values = sampler.samples(images, meshGrid(at[0], at[1]), node.input(2));
  defineBins(where(holdsInBins(isInside[0], isInside[1]), values,
                   node.floatAttr("extrapolation_value", 0)),
             size);
}

} // namespace

ArrayRef<Entry> regionOperators() {
  static constexpr Entry entries[] = {
      {"MaxRoiPool", importMaxRoiPool, 2},
      {"RoiAlign", importRoiAlign, 3},
      {"com.microsoft.CropAndResize", importCropAndResize, 4},
  };
  return entries;
}

} // namespace ingot::onnx
