// The networks of examples/amplifier with Eigen's fixed-size types, a sample at a time as plug-ins
// have them, and the loop that times both these and Ingot's. measure_audio.py builds it.
#include <eigen3/Eigen/Core>

#include <array>
#include <chrono>
#include <cstdint>
#include <memory>
#include <vector>

// The cells or the channels.
#ifndef WIDTH
#define WIDTH 8
#endif

namespace {

using Vector = Eigen::Matrix<float, WIDTH, 1>;
using Square = Eigen::Matrix<float, WIDTH, WIDTH>;

/// Takes the model's weights in the order in which it has them.
class Reader {
public:
  explicit Reader(const float *weights) : next(weights) {}

  template <typename... Matrices>
  void read(Matrices &...matrices) {
    for (Eigen::Index row = 0; row < (matrices.rows(), ...); ++row)
      for (Eigen::Index column = 0; column < (matrices.cols(), ...); ++column)
        ((matrices(row, column) = *next++), ...);
  }
  float number() { return *next++; }

private:
  const float *next;
};

class Lstm {
public:
  explicit Lstm(Reader weights) {
    Gates more;
    weights.read(input);
    weights.read(recurrent);
    weights.read(bias);
    weights.read(more);
    weights.read(head);
    bias += more;
    offset = weights.number();
  }

  float step(float x) {
    Gates gates = bias + input * x;
    gates.noalias() += recurrent.lazyProduct(hidden);
    const Eigen::Array<float, 3 * WIDTH, 1> open = gates.head<3 * WIDTH>().array().logistic();
    cell =
        open.tail<WIDTH>() * cell.array() + open.head<WIDTH>() * gates.tail<WIDTH>().array().tanh();
    hidden = open.segment<WIDTH>(WIDTH) * cell.array().tanh();
    return head.dot(hidden) + offset;
  }

private:
  using Gates = Eigen::Matrix<float, 4 * WIDTH, 1>;
  Eigen::Matrix<float, 4 * WIDTH, WIDTH> recurrent;
  Gates input, bias;
  Vector head, hidden = Vector::Zero(), cell = Vector::Zero();
  float offset;
};

class WaveNet {
public:
  WaveNet(Reader weights, const int32_t *dilations, int32_t count) : layers(count) {
    weights.read(input);
    weights.read(inputBias);
    for (Layer &layer : layers) {
      layer.dilation = *dilations++;
      layer.history.assign(4 * layer.dilation, Vector::Zero());
      weights.read(layer.taps[0], layer.taps[1], layer.taps[2]);
      weights.read(layer.bias);
      if (&layer != &layers.back()) {
        weights.read(layer.residual);
        weights.read(layer.residualBias);
      }
    }
    weights.read(head);
    offset = weights.number();
  }

  /// Dilations are powers of two, so a mask wraps each ring.
  float step(float sample) {
    Vector x = input * sample + inputBias, total = Vector::Zero();
    for (Layer &layer : layers) {
      const size_t mask = 4 * layer.dilation - 1;
      layer.history[time & mask] = x;
      Vector z = layer.bias +
                 layer.taps[0].lazyProduct(layer.history[(time - 2 * layer.dilation) & mask]) +
                 layer.taps[1].lazyProduct(layer.history[(time - layer.dilation) & mask]) +
                 layer.taps[2].lazyProduct(x);
      z = z.array().tanh();
      total += z;
      if (&layer != &layers.back())
        x += layer.residual.lazyProduct(z) + layer.residualBias;
    }
    ++time;
    return head.dot(total) + offset;
  }

private:
  struct Layer {
    std::array<Square, 3> taps;
    Square residual;
    Vector bias, residualBias;
    std::vector<Vector> history;
    size_t dilation = 0;
  };

  std::vector<Layer> layers;
  Vector input, inputBias, head;
  float offset;
  size_t time = 0;
};

struct Peer {
  std::unique_ptr<Lstm> lstm;
  std::unique_ptr<WaveNet> waveNet;
  int32_t block;
};

} // namespace

/// Without dilations it is the LSTM.
extern "C" void *openPeer(const float *weights, const int32_t *dilations, int32_t count,
                          int32_t block) {
  if (count == 0)
    return new Peer{std::make_unique<Lstm>(Reader(weights)), nullptr, block};
  return new Peer{nullptr, std::make_unique<WaveNet>(Reader(weights), dilations, count), block};
}

extern "C" int32_t runPeer(void *session, const float *x, float *y) {
  Peer &peer = *static_cast<Peer *>(session);
  for (int32_t i = 0; i < peer.block; ++i)
    y[i] = peer.lstm ? peer.lstm->step(x[i]) : peer.waveNet->step(x[i]);
  return 0;
}

/// In nanoseconds, or -1 if a call fails.
extern "C" int64_t timeBlocks(int32_t (*run)(void *, const float *, float *), void *session,
                              const float *x, float *y, int32_t samples, int32_t block) {
  const auto start = std::chrono::steady_clock::now();
  for (int32_t done = 0; done < samples; done += block)
    if (run(session, x + done, y + done) != 0)
      return -1;
  return std::chrono::nanoseconds(std::chrono::steady_clock::now() - start).count();
}
