#pragma once

#include "core/Artifact.h"
#include "opencl/Ports.h"

namespace ingot::runtime::opencl {

/// All that a kernel can take as an argument.
struct Buffers {
  cl_mem weights = nullptr, state = nullptr, arena = nullptr, status = nullptr, sizes = nullptr;
  Ports ports;

  cl_mem find(const format::Argument &argument) const;
};

/// A variant's launches, each with a kernel object of its own, so that arguments are set only once.
class Plan {
public:
  [[nodiscard]] Status open(Queue &owner, const Commands &commands, cl_program program,
                            const Buffers &buffers, bool profiling);

  /// Sets the arguments again, after the ports or the arena have changed.
  [[nodiscard]] Status rebind(const Buffers &buffers) {
    arena = buffers.arena;
    return rebindNodes(root, buffers);
  }

  /// Whether any kernel takes the status word.
  bool canFail() const { return takesStatus; }

  /// `table` is the table of sizes, if the model has one.
  [[nodiscard]] Status enqueue(int32_t stage, const int64_t *table);

  /// Reports the launches of a finished run, if the plan was opened for profiling.
  [[nodiscard]] Status report(ingot_profile_fn profile, void *context) const;

private:
  /// A launch, or else a loop over `body`.
  struct Node {
    const format::Launch *launch = nullptr;
    KernelHandle kernel;
    const format::Repeat *repeat = nullptr;
    int32_t stage = 0;
    Array<Node> body;
  };

  struct Timing {
    const format::Launch *launch = nullptr;
    EventHandle event;
  };

  Status prepare(Array<Node> &nodes, const Commands &commands, cl_program program,
                 const Buffers &buffers);
  Status prepareLaunch(Node &node, cl_program program, const Buffers &buffers);
  Status setArguments(const Node &node, const Buffers &buffers);
  Status rebindNodes(const Array<Node> &nodes, const Buffers &buffers);
  Status checkKernelLimits(const Node &node) const;
  int64_t sizeOr(int32_t slot, int64_t fixed) const { return slot < 0 ? fixed : sizes[slot]; }
  Status enqueueNode(const Node &node, size_t iteration);
  Status enqueueNodes(const Array<Node> &nodes, size_t iteration);
  Status enqueueIteration(const Node &loop, size_t iteration);
  Status enqueueLaunch(const Node &node, size_t iteration);

  Queue *queue = nullptr;
  Array<Node> root;
  cl_mem arena = nullptr;
  const int64_t *sizes = nullptr;
  bool takesStatus = false;
  /// One for each launch of a run when profiling, and otherwise none. Launches beyond those, in a
  /// loop with a condition, are not timed.
  Array<Timing> timings;
  size_t timingsUsed = 0;
};

} // namespace ingot::runtime::opencl
