// Fourier transforms and their windows. The last axis of a signal holds one real part, or a real
// and an imaginary one.
#include "compiler/import/onnx/Emulation.h"
#include "compiler/import/onnx/Operators.h"

#include <cmath>
#include <numbers>

namespace ingot::onnx {
namespace {

/// From `[..., samples, parts]` to the first `bins` frequencies, without any scaling.
Array transform(const Array &x, int64_t length, int64_t bins, bool inverse) {
  return x.with(x.node().move<DftOp>(x, length, bins, inverse));
}

/// Each frequency that a one-sided spectrum omits adds as much to the real part as its mirror does.
Array realInverse(const Array &spectrum, int64_t length) {
  int64_t kept = lesser(length / 2 + 1, spectrum.extent(-2));
  std::vector<float> counts(kept);
  for (int64_t k = 0; k < kept; ++k)
    counts[k] = k == 0 || 2 * k == length ? 1 : 2;
  Array half = spectrum.slice(-2, 0, kept) * floats(spectrum.node(), {kept, 1}, counts);
  return transform(half, length, length, /*inverse=*/true).slice(-1, 0, 1);
}

void importDFT(Node &node) {
  Array x = operand(node).real();
  int64_t axis = node.input(2) ? node.integer(2, "axis") : -2;
  axis = x.axis(node.opset < 20 ? node.intAttr("axis", 1) : axis);
  bool inverse = node.flag("inverse"), onesided = node.flag("onesided");
  int64_t length = node.input(1)         ? Extent(node.integer(1, "length"))
                   : inverse && onesided ? 2 * (x.extent(axis) - 1)
                                         : x.extent(axis);
  if (!node.require(axis < x.rank() - 1, "an axis before the last") ||
      !requireSizes(node, length, "length", 1) || !requireTable(node, static_cast<double>(length)))
    return;
  x = x.moveAxis(axis, -2);
  x = inverse && onesided ? realInverse(x, length)
                          : transform(x, length, onesided ? length / 2 + 1 : length, inverse);
  x = inverse ? x / static_cast<double>(length) : x;
  node.define(x.moveAxis(-2, axis).castLike(operand(node)));
}

void importSTFT(Node &node) {
  Array x = operand(node).real();
  // PyTorch's exporter leaves out the last axis of a real signal.
  x = x.rank() == 2 ? x.unsqueeze(2) : x;
  int64_t length = node.input(3)   ? Extent(node.integer(3, "frame length"))
                   : node.input(2) ? operand(node, 2).extent(0)
                                   : x.extent(1);
  Array frames = x.frames(1, length, node.integer(1, "frame step"));
  if (node.input(2))
    frames = frames * operand(node, 2).real().reshape({length, 1});
  int64_t bins = node.flag("onesided", true) ? length / 2 + 1 : length;
  node.define(transform(frames, length, bins, /*inverse=*/false).castLike(operand(node)));
}

void defineTable(Node &node, ShapeRef shape, ArrayRef<double> values) {
  const Format &format =
      node.has("output_datatype") ? node.typeAttr("output_datatype") : Format::named("float");
  Array table(node, node.constant(shape, node.builder.getI64Type(), values),
              &Format::named("double"));
  node.defineAsIs({convert(table, format), &format});
}

/// Triangles between the bins of frequencies that are evenly spaced in mels.
void importMelWeightMatrix(Node &node) {
  int64_t bands = node.integer(0, "number of mel bins"), length = node.integer(1, "DFT length");
  double rate = node.real(2, "sample rate");
  auto mels = [&](size_t i) { return std::log1p(node.real(i, "edge") / 700); };
  double low = mels(3), high = mels(4);
  int64_t bins = length / 2 + 1;
  if (!requireSizes(node, {bands, length}, "sizes") ||
      !requireTable(node, static_cast<double>(bands * bins)))
    return;
  std::vector<double> weights(bands * bins), edges;
  for (int64_t i : llvm::seq(bands + 2)) {
    double hertz = 700 * std::expm1(low + static_cast<double>(i) * (high - low) /
                                              static_cast<double>(bands + 2));
    edges.push_back(std::floor(static_cast<double>(length + 1) * hertz / rate));
    if (!node.require(edges.back() >= 0 && edges.back() < static_cast<double>(bins),
                      "edges within its spectrum"))
      return;
  }
  for (auto [place, weight] : llvm::enumerate(weights)) {
    double bin = std::floor(static_cast<double>(place) / static_cast<double>(bands));
    double left = edges[place % bands], peak = edges[place % bands + 1],
           right = edges[place % bands + 2];
    weight = bin == peak ? 1
                         : std::max(bin < peak ? (bin - left) / (peak - left)
                                               : (right - bin) / (right - peak),
                                    0.0);
  }
  defineTable(node, {bins, bands}, weights);
}

/// Term m of the window is `terms[m] * cos(2 pi m n / period)`.
void defineWindow(Node &node, ArrayRef<double> terms) {
  auto size = static_cast<double>(node.integer(0, "size"));
  if (!requireTable(node, size))
    return;
  double angle = 2 * std::numbers::pi / (node.flag("periodic", true) ? size : size - 1);
  std::vector<double> values(static_cast<size_t>(size));
  for (auto [n, value] : llvm::enumerate(values))
    for (auto [m, term] : llvm::enumerate(terms))
      value += term * std::cos(angle * static_cast<double>(m * n));
  defineTable(node, std::ssize(values), values);
}

void importHannWindow(Node &node) { defineWindow(node, {0.5, -0.5}); }
void importBlackmanWindow(Node &node) { defineWindow(node, {0.42, -0.5, 0.08}); }

void importHammingWindow(Node &node) {
  if (node.opset < 29)
    return defineWindow(node, {25.0 / 46, -21.0 / 46});
  defineWindow(node, {node.floatAttr("alpha", 0.54F), -node.floatAttr("beta", 0.46F)});
}

} // namespace

ArrayRef<Entry> signalOperators() {
  static constexpr Entry entries[] = {
      {"BlackmanWindow", importBlackmanWindow},      {"DFT", importDFT},
      {"HammingWindow", importHammingWindow},        {"HannWindow", importHannWindow},
      {"MelWeightMatrix", importMelWeightMatrix, 5}, {"STFT", importSTFT, 2},
  };
  return entries;
}

} // namespace ingot::onnx
