// Fourier transforms of any length, as a few matrix products.
#include "compiler/passes/decompose/Matrix.h"

#include <complex>
#include <numbers>

namespace ingot {
namespace {

using Complex = std::complex<double>;

/// The point that lies `turns / length` of the way around the unit circle.
Complex rootOfUnity(int64_t turns, int64_t length) {
  Complex root = std::polar(1.0, 2 * std::numbers::pi * static_cast<double>(turns % length) /
                                     static_cast<double>(length));
  // Rounding leaves no trace at the quarter turns.
  auto exact = [](double x) { return std::abs(x) < 1e-12 ? 0 : x; };
  return {exact(root.real()), exact(root.imag())};
}

/// The forward transform of constants, whose number is a power of two.
std::vector<Complex> constantSpectrum(std::vector<Complex> x) {
  std::vector<Complex> y(x.size());
  int64_t half = std::ssize(x) / 2;
  for (int64_t done = 1; done <= half; done *= 2, x.swap(y))
    for (int64_t k : llvm::seq(done)) {
      Complex twiddle = rootOfUnity(-k, 2 * done);
      for (int64_t i = k; i < half; i += done) {
        y[2 * i - k] = x[i] + twiddle * x[i + half];
        y[2 * i - k + done] = x[i] - twiddle * x[i + half];
      }
    }
  return x;
}

/// Signals are `[rows, samples, parts]`, with a real part and perhaps an imaginary one.
class FourierBuilder {
public:
  explicit FourierBuilder(Decomposer &b) : b(b) {}

  /// The first `bins` frequencies. `sign` is that of the exponent.
  Value transform(Value x, int64_t length, int64_t bins, int64_t sign) {
    constexpr int64_t longestUnsplit = 128, longestPrime = 512;
    x = b.slice(x, 1, 0, lesser(length, shapeOf(x)[1]));
    auto inner = length <= longestUnsplit ? 1 : static_cast<int64_t>(std::sqrt(length));
    while (length % inner != 0)
      --inner;
    if (inner > 1)
      return cooleyTukey(x, length / inner, inner, bins, sign);
    if (length > longestPrime)
      return bluestein(x, length, bins, sign);
    return multiply(x, {}, bins, [&](int64_t, int64_t n, int64_t k) {
      return rootOfUnity(sign * n * k, length);
    });
  }

private:
  /// `x` is `[stack..., rows, samples, parts]`, and `entry(s, n, k)` takes sample n to bin k.
  Value multiply(Value x, ShapeRef stack, int64_t bins,
                 function_ref<Complex(int64_t, int64_t, int64_t)> entry) {
    ShapeRef rows = shapeOf(x).drop_back(2);
    int64_t samples = shapeOf(x).end()[-2], parts = shapeOf(x).back(), depth = samples * parts;
    std::vector<float> weights(product(stack) * bins * 2 * depth);
    for (int64_t row : llvm::seq<int64_t>(product(stack) * bins))
      for (int64_t n : llvm::seq(samples)) {
        Complex z = entry(row / bins, n, row % bins);
        for (int64_t part = 0; part < parts; ++part, z *= Complex(0, 1)) {
          weights[2 * row * depth + n * parts + part] = static_cast<float>(z.real());
          weights[(2 * row + 1) * depth + n * parts + part] = static_cast<float>(z.imag());
        }
      }
    Value matrix = b.constant<float>(joined(stack, {bins * 2, depth}), b.getF32Type(), weights);
    Value y =
        b.contract(matrixProduct(b, b.reshape(x, joined(rows, depth)), matrix), b.getF32Type());
    return b.reshape(y, joined(rows, {bins, 2}));
  }

  /// Multiplies sample n of each row by `factor(n)`.
  Value modulate(Value x, function_ref<Complex(int64_t)> factor) {
    int64_t samples = shapeOf(x)[1], parts = shapeOf(x)[2];
    Values operands;
    for (int64_t part : llvm::seq(parts)) {
      std::vector<float> table;
      for (int64_t n : llvm::seq(samples)) {
        Complex z = factor(n) * (part == 0 ? 1.0 : Complex(0, 1));
        table.insert(table.end(), {static_cast<float>(z.real()), static_cast<float>(z.imag())});
      }
      operands.push_back(b.slice(x, 2, part, 1));
      operands.push_back(b.constant<float>({samples, 2}, b.getF32Type(), table));
    }
    return b.map(operands, b.getF32Type(), [&](ArrayRef<Expr> v) {
      Expr first = v[0] * v[1];
      return parts == 1 ? first : first + v[2] * v[3];
    });
  }

  /// With n = n1 * inner + n2 and k = k1 + outer * k2, the sum over n1 is a transform of length
  /// `outer`, and that over n2 is one of length `inner` after a twiddle for each n2 and k1.
  Value cooleyTukey(Value x, int64_t outer, int64_t inner, int64_t bins, int64_t sign) {
    constexpr int64_t mostEntries = 1 << 18;
    Extent rows = shapeOf(x)[0];
    int64_t parts = shapeOf(x)[2], blocks = ceilDiv(shapeOf(x)[1], inner);
    int64_t coarse = std::min(outer, bins), fine = ceilDiv(bins, outer), length = outer * inner;
    x = b.pad(x, {0, 0, 0}, {0, blocks * inner - shapeOf(x)[1], 0}, b.getF32FloatAttr(0));
    x = b.transpose(b.reshape(x, {rows, blocks, inner, parts}), {0, 2, 1, 3});
    x = transform(b.reshape(x, {rows * inner, blocks, parts}), outer, coarse, sign);
    if (coarse * inner * fine <= mostEntries) {
      // A matrix for each k1 holds the twiddles too.
      x = b.transpose(b.reshape(x, {rows, inner, coarse, 2}), {2, 0, 1, 3});
      x = multiply(x, coarse, fine, [&](int64_t k1, int64_t n2, int64_t k2) {
        return rootOfUnity(sign * n2 * (k1 + outer * k2), length);
      });
      x = b.transpose(x, {1, 2, 0, 3});
    } else {
      x = modulate(b.reshape(x, {rows, inner * coarse, 2}), [&](int64_t i) {
        return rootOfUnity(sign * (i / coarse) * (i % coarse), length);
      });
      x = b.transpose(b.reshape(x, {rows, inner, coarse, 2}), {0, 2, 1, 3});
      x = transform(b.reshape(x, {rows * coarse, inner, 2}), inner, fine, sign);
      x = b.transpose(b.reshape(x, {rows, coarse, fine, 2}), {0, 2, 1, 3});
    }
    return b.slice(b.reshape(x, {rows, fine * coarse, 2}), 1, 0, bins);
  }

  /// As 2nk = n^2 + k^2 - (k - n)^2, the transform is a convolution with a chirp, which two
  /// transforms of a longer power of two compute.
  Value bluestein(Value x, int64_t length, int64_t bins, int64_t sign) {
    int64_t samples = shapeOf(x)[1];
    auto size = static_cast<int64_t>(llvm::PowerOf2Ceil(samples + bins - 1));
    auto chirp = [&](int64_t n) { return rootOfUnity(sign * n * n, 2 * length); };
    std::vector<Complex> filter(size);
    for (int64_t lag : llvm::seq(1 - samples, bins))
      filter[llvm::mod(lag, size)] = std::conj(chirp(lag)) / static_cast<double>(size);
    filter = constantSpectrum(std::move(filter));
    x = transform(modulate(x, chirp), size, size, -1);
    x = modulate(x, [&](int64_t k) { return filter[k]; });
    return modulate(transform(x, size, bins, 1), chirp);
  }

  Decomposer &b;
};

Value decomposeDft(Decomposer &b, DftOp op) {
  ShapeRef input = shapeOf(op.getInput());
  Value rows =
      b.reshape(b.stored(op.getInput()), joined(product(input.drop_back(2)), input.take_back(2)));
  return b.reshape(FourierBuilder(b).transform(rows, op.getLengthAttr().getInt(),
                                               op.getBinsAttr().getInt(), op.getInverse() ? 1 : -1),
                   shapeOf(op));
}

Values decomposeRfft2D(Decomposer &b, Rfft2DOp op) {
  ShapeRef input = shapeOf(op.getInput()), shape = shapeOf(op.getReal());
  Extent count = product(input.drop_back(2));
  int64_t height = op.getLengths()[0], width = shape.back();
  int64_t rows = lesser(height, input.end()[-2]);
  FourierBuilder fourier(b);
  Value x = b.slice(b.stored(op.getInput()), std::ssize(input) - 2, 0, rows);
  x = fourier.transform(b.reshape(x, {count * rows, input.back(), 1}), op.getLengths()[1], width,
                        -1);
  if (height > 1) {
    x = b.transpose(b.reshape(x, {count, rows, width, 2}), {0, 2, 1, 3});
    x = fourier.transform(b.reshape(x, {count * width, rows, 2}), height, height, -1);
    x = b.transpose(b.reshape(x, {count, width, height, 2}), {0, 2, 1, 3});
  }
  auto part = [&](int64_t i) { return b.reshape(b.slice(x, rankOf(x) - 1, i, 1), shape); };
  return {part(0), part(1)};
}

} // namespace

void addFourier(Decompositions &table) {
  table.add(decomposeDft);
  table.add(decomposeRfft2D);
}

} // namespace ingot
