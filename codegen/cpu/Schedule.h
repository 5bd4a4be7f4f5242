// How products are cut up. Schedules are plain data, ranked from shape and target alone.
#pragma once

#include "codegen/target/Target.h"
#include "codegen/target/Tuning.h"

namespace ingot::cpu {

struct GemmSize {
  int64_t rows, columns;
  /// Along the depth. A tuning file calls them steps.
  int64_t groups;
  DotInstruction dot;
  /// Products with weights of their own.
  int64_t batches;
  /// As in `prim.packed_contract`.
  int64_t narrowGroups = 0;

  bool hasOpenColumns = false;

  /// Takes typical values for open extents.
  static GemmSize of(Extent rows, Extent columns, Extent groups, DotInstruction dot, Extent batches,
                     int64_t narrowGroups);
  /// As a tuning file has it.
  std::string text() const;
};

struct GemmSchedule {
  /// The tile of accumulators that stays in registers.
  int64_t rows = 1, vectors = 1;
  /// Sets of accumulators that take turns, where one is too few to hide the latency of an addition.
  int64_t chains = 1;
  /// Rows that meet every panel of weights before the next rows do.
  int64_t blockRows = 1;
  /// Groups in each iteration of the innermost loop, if more than `chains`.
  int64_t unroll = 1;
  /// Whether the next panel of weights is fetched during the work on this one.
  bool prefetches = false;

  std::string text() const;
  bool operator==(const GemmSchedule &) const = default;
};

/// The best by the cost model, or any valid schedule that a tuning file names. `vectors`, if not 0,
/// is fixed because the weights are already packed.
GemmSchedule chooseGemmSchedule(const Target &target, GemmSize size, Tuning &tuning,
                                Location location, int64_t vectors = 0);

/// A stream's rows must all be summed in one order, which then has to suit a block of one step too.
/// Its blocks are mostly powers of two.
GemmSchedule forStream(GemmSchedule schedule, const Target &target, const GemmSize &size);

/// `GemmSchedule::blockRows` for AMX.
int64_t tileBlockRows(const Target &target, int64_t groups, int64_t columns);

struct ConvolutionSize {
  struct Side {
    Extent results;
    int64_t taps, stride;
  };

  Extent images;
  std::array<Side, 2> sides;
  int64_t inputs, outputs;
  bool isInteger;
  /// All the weights of the model.
  int64_t modelBytes = 0;

  /// A wide window that moves by two columns is one that moves by one over pairs of pixels, and
  /// Winograd's form needs that. Any other convolution stays as it is.
  ConvolutionSize inPairs() const;
  std::string text() const;
};

struct WinogradSchedule {
  /// For the rows and the columns: see Toom.
  std::array<int64_t, 2> points;

  bool isDirect() const { return points[0] * points[1] == 1; }
  std::string text() const;
};

/// The best first. One of them is the direct convolution.
SmallVector<WinogradSchedule> winogradSchedules(const Target &target, const ConvolutionSize &size);

/// How many of `rows` rows of tiles to transform, multiply and transform back at a time.
int64_t winogradBandRows(const Target &target, int64_t rows, int64_t tilesInRow,
                         int64_t bytesInRow);

} // namespace ingot::cpu
