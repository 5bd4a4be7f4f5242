// Which kernels run in which order, and where each tensor lies. Both back ends share it.
#pragma once

#include "codegen/plan/Interface.h"
#include "dialect/prim/Access.h"
#include "dialect/prim/PrimOps.h"

#include <deque>
#include <variant>

namespace ingot::plan {

enum class Space { Weights, State, Arena, Input, Output, Parameters, Status, Sizes };

/// What a size is planned for: its bound, or without one its typical value.
inline int64_t expected(Extent size) { return isBounded(size) ? size.greatest() : size.typical(); }

struct Buffer {
  Space space = Space::Arena;
  /// Which input or output.
  unsigned index = 0;
  /// In bytes. The offset counts from the start of the space.
  Extent offset = 0, bytes = 0;
  Type element;
  /// For a part of a parallel loop's scratch memory: that memory. The offset is of the first copy.
  Buffer *holder = nullptr;
  /// For such memory: how many copies it is made of, one for each of the loop's tasks.
  int64_t copies = 1;
  /// For a history's rows. They start further on, by the i32 that lies one alignment before them.
  bool isRing = false;
};

/// A tensor in a buffer.
struct Reference {
  Buffer *buffer = nullptr;
  prim::Layout layout;
  /// How many elements it moves by in each iteration of the loops around it, outermost first.
  /// Missing entries are 0.
  Shape loopStrides;
  /// If there is one, it stands for `buffer` in the second iteration of that loop.
  Buffer *alternate = nullptr;
  size_t alternatingLoop = 0;

  bool operator==(const Reference &) const = default;
};

constexpr int64_t orderedRows = 16;

struct Launch {
  /// A computation, an attention, a scatter, a sort or an iota; or null, for a copy.
  Operation *op;
  Location location;
  /// One for each operand, but for the base of a scatter, which is in the output already.
  SmallVector<Reference, 0> inputs;
  /// Each result is stored to any number of places.
  SmallVector<Reference, 0> outputs;
  SmallVector<unsigned> resultOfOutput;
  /// Its output overlaps an input. So one thread computes the rows of the output (all its axes but
  /// the last) in order, and writes to one only when those `orderedRows` before it are complete.
  bool isOrdered = false;

  /// Whether each element of the outputs is written once and never read.
  bool isElementwise() const { return !op || isa<prim::Computation>(op); }
  /// Whether, beside that, each input starts with the outputs' axes, so that it can be cut up.
  bool isAligned() const {
    return isElementwise() &&
           !isa_and_present<prim::BlockContractOp, prim::PackedBlockContractOp>(op);
  }
  /// Whether any of its tensors' shapes or strides is open.
  bool isOpen() const;
  /// Roughly how many scalar operations it takes, and that at typical sizes.
  Extent operations() const;
  int64_t work() const { return operations().typical(); }
};

struct Repeat;
using Command = std::variant<Launch, Repeat>;

struct Repeat {
  Extent count = 0;
  std::vector<Command> body;
  /// If there is one, the count is 1, and the body runs while this is not zero.
  std::optional<Reference> condition;
  /// The iterations do not depend on each other, and run at the same time.
  bool isParallel = false;
  /// The iterations do not depend on each other, but for the buffers that they reuse.
  bool isIndependent = false;
  /// On a CPU, a parallel loop's iterations are dealt out to tasks, each with a copy of those
  /// buffers.
  Buffer *scratch = nullptr;

  int64_t work() const;
};

/// Less work than this, a few microseconds, is done before other threads could start.
constexpr int64_t leastParallelWork = 1 << 18;

/// Constants, each stored once.
class Weights {
public:
  Weights() = default;
  /// Goes on from what `takeBytes` and `sizes` gave.
  Weights(std::vector<char> bytes, ArrayRef<int64_t> sizes);

  /// Returns the offset of these bytes.
  int64_t add(ArrayRef<char> bytes);
  /// Makes room, since growing would hold two copies for a moment.
  void reserve(int64_t more) { all.reserve(all.size() + more); }
  ArrayRef<char> bytes() const { return all; }
  std::vector<char> takeBytes() { return std::move(all); }
  /// Of each constant, in order.
  ArrayRef<int64_t> sizes() const { return allSizes; }

private:
  std::vector<char> all;
  std::vector<int64_t> allSizes;
  DenseMap<uint64_t, int64_t> offsetsByHash;
};

/// A part of the run whose sizes are all known when it starts.
struct Stage {
  std::vector<Command> commands;
  /// The dimensions that it finds from data, and where it leaves their values.
  Shape measured;
  Buffer *measures = nullptr;
  /// What it and the stages before it need.
  Extent arenaBytes = 0;
};

struct Plan {
  /// Only the last writes to the outputs and the state.
  std::vector<Stage> stages;
  std::deque<Buffer> buffers;
  Weights weights;
  /// The largest set of arena buffers alive at once: no arena can be smaller. An open extent counts
  /// as its bound, or without one as its typical value.
  int64_t peakBytes = 0;
  /// Of the launch during which that is.
  LocationAttr peakLocation;

  Extent arenaBytes() const { return stages.back().arenaBytes; }
};

/// On a `prim.parameter`, and on each result of the model that prepares those: where it lies in the
/// block of parameters, which is that model's one output.
constexpr llvm::StringLiteral blockOffset = "kernel.offset";

/// Gives each tensor of a function on primitives a buffer, and adds the copies that are needed.
/// Constants join those in `weights`.
Plan bufferize(func::FuncOp function, Weights weights = {});

/// When a result may trail an operand through memory, which orders its launch.
struct Thrift {
  /// While the arena is larger than this, and shrinks by at least so much.
  int64_t wantedBytes = INT64_MAX, leastPercent = 0;
};

/// Gives each arena buffer its offset. Buffers that are not alive together share memory, and an
/// elementwise result takes the place of an operand that dies with it.
void layOutArena(Plan &plan, Thrift thrift);

} // namespace ingot::plan
