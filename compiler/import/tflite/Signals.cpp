// Spectra, and other fixed linear transforms.
#include "compiler/import/tflite/Operators.h"

#include <bit>
#include <numbers>

namespace ingot::tflite {
namespace {

Values spectrumOf(Node &node, Value input, ArrayRef<int64_t> lengths) {
  Type f32 = node.attributes().getF32Type();
  return node.createMany<Rfft2DOp>({f32, f32}, input, lengths);
}

void importRfft2D(Node &node) {
  Values parts = spectrumOf(node, node.input(0), node.integers(1, "lengths"));
  node.defineComplex(parts[0], parts[1]);
}

void importReal(Node &node) { node.define(node.input(0)); }
void importImag(Node &node) { node.define(node.imaginaryInput(0)); }

void importComplexAbs(Node &node) {
  node.define(node.binary(BinaryKind::Hypot, node.input(0), node.imaginaryInput(0)));
}

/// A matrix of floats, with `entry(row, column)` in each place.
Value tabulate(Node &node, int64_t rows, int64_t columns,
               function_ref<double(int64_t, int64_t)> entry) {
  if (!node.requireTable(static_cast<double>(rows * columns), node.graph.program.tableEntries))
    return {};
  std::vector<float> entries;
  for (int64_t i : llvm::seq(rows * columns))
    entries.push_back(static_cast<float>(entry(i / columns, i % columns)));
  return node.constant<float>({rows, columns}, node.attributes().getF32Type(), entries);
}

/// From `[samples, channels]` to `[channels, frames, bins]`, through a periodic Hann window that is
/// padded to a power of two.
void importSpectrogram(Node &node) {
  int64_t window = node.customInteger("window_size"), stride = node.customInteger("stride");
  bool squared = node.customOption("magnitude_squared") != 0;
  if (!node.require(rankOf(node.input(0)) == 2 && window >= 2,
                    "a matrix, and a window of 2 or more"))
    return;
  Value frames = node.move<FramesOp>(node.transpose(node.input(0), {1, 0}), 1, window, stride);
  frames = node.mul(frames, tabulate(node, 1, window, [&](int64_t, int64_t i) {
                      return std::pow(std::sin(std::numbers::pi * static_cast<double>(i) /
                                               static_cast<double>(window)),
                                      2);
                    }));
  if (node.failed())
    return;
  ShapeRef outer = shapeOf(frames).drop_back();
  auto length = static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(window)));
  Values parts = spectrumOf(node, node.reshape(frames, joined(outer, {1, window})), {1, length});
  Value magnitude = node.binary(BinaryKind::Hypot, parts[0], parts[1]);
  node.define(node.reshape(squared ? node.mul(magnitude, magnitude) : magnitude,
                           joined(outer, length / 2 + 1)));
}

/// The cosine transform of the logarithms of triangular bands, evenly spaced on the mel scale, of
/// the roots of a power spectrogram.
void importMfcc(Node &node) {
  double low = node.customInteger("lower_frequency_limit");
  double high = node.customInteger("upper_frequency_limit");
  int64_t bands = node.customInteger("filterbank_channel_count");
  int64_t count = node.customInteger("dct_coefficient_count");
  auto rate = static_cast<double>(node.integer(1, "sample rate"));
  if (!node.require(rankOf(node.input(0)) == 3 && shapeOf(node.input(0))[2] >= 2,
                    "a spectrogram of rank 3") ||
      !node.require(count > 0 && count <= bands, "from 1 coefficient to one for each band") ||
      !node.require(low >= 0 && low < high && high <= rate / 2,
                    "limits from 0 to half of the sample rate"))
    return;
  double hertz = rate / 2 / static_cast<double>(shapeOf(node.input(0))[2] - 1);
  auto first = static_cast<int64_t>(1.5 + low / hertz);
  int64_t bins = static_cast<int64_t>(high / hertz) + 1 - first;
  auto mel = [](double frequency) { return std::log1p(frequency / 700); };
  double spacing = (mel(high) - mel(low)) / static_cast<double>(bands + 1);
  Value triangles = tabulate(node, bands, bins, [&](int64_t band, int64_t bin) {
    double place = (mel(static_cast<double>(first + bin) * hertz) - mel(low)) / spacing;
    return std::max(1 - std::abs(place - static_cast<double>(band + 1)), 0.0);
  });
  Value cosines =
      tabulate(node, count, bands, [n = static_cast<double>(bands)](int64_t k, int64_t i) {
        return std::sqrt(2 / n) *
               std::cos(std::numbers::pi * static_cast<double>(k * (2 * i + 1)) / (2 * n));
      });
  Value x = node.unary(UnaryKind::Sqrt, node.slice(node.input(0), 2, first, bins));
  x = node.move<FullyConnectedOp>(x, triangles, Value());
  x = node.unary(UnaryKind::Log, node.maximum(node.scalar(1e-12), x));
  node.define(node.move<FullyConnectedOp>(x, cosines, Value()));
}

/// The orthonormal Walsh-Hadamard transform of each run of elements, as a product with a small
/// matrix for each few bits of the index.
void importHadamard(Node &node) {
  constexpr int64_t largest = 64;
  int64_t size = node.customInteger("hadamard_size");
  // LiteRT does not apply these signs.
  node.customOption("random_binary_vector");
  Value x = node.input(0);
  ShapeRef shape = shapeOf(x);
  if (!node.require(size > 0 && llvm::isPowerOf2_64(size) && !shape.empty() &&
                        shape.back() % size == 0,
                    "rows that divide into runs of a power of two"))
    return;
  for (int64_t done = 1; done < size; done *= largest) {
    int64_t side = std::min(largest, size / done), outer = product(shape) / (side * done);
    Value matrix = tabulate(node, side, side, [&](int64_t row, int64_t column) {
      return (std::popcount(static_cast<uint64_t>(row & column)) % 2 ? -1 : 1) / std::sqrt(side);
    });
    x = done == 1 ? node.move<FullyConnectedOp>(node.reshape(x, {outer, side}), matrix, Value())
                  : node.move<BatchMatMulOp>(matrix, node.reshape(x, {outer, side, done}));
  }
  node.define(node.reshape(x, shape));
}

using enum schema::Builtin;

} // namespace

ArrayRef<Entry> signalOperators() {
  static constexpr Entry table[] = {
      {RFFT2D, importRfft2D, 2, Float32},
      {REAL, importReal, 1, Complex},
      {IMAG, importImag, 1, Complex},
      {COMPLEX_ABS, importComplexAbs, 1, Complex},
      {CUSTOM, importSpectrogram, 1, Float32, /*data=*/0, "AudioSpectrogram"},
      {CUSTOM, importMfcc, 2, Float32, /*data=*/0, "Mfcc"},
      {CUSTOM, importHadamard, 1, Float32, /*data=*/0, "aeq.hadamard_rotation"},
  };
  return table;
}

} // namespace ingot::tflite
