// Which bytes of an arena are taken at which times.
#pragma once

#include "dialect/support/Support.h"

#include <map>

namespace ingot::plan {

/// A segment tree over time, so that a question about one buffer need not look at all the others.
/// Periods include both their ends.
class Occupancy {
public:
  explicit Occupancy(int64_t lastTime)
      : leaves(llvm::PowerOf2Ceil(lastTime + 1)), nodes(2 * leaves) {}

  /// The lowest offset from `least` on at which `bytes` are free throughout the period.
  int64_t find(int64_t first, int64_t last, int64_t bytes, int64_t least);
  void take(int64_t first, int64_t last, int64_t bytes, int64_t offset);

private:
  /// From begin to end. Ranges that touch are merged.
  using Ranges = std::map<int64_t, int64_t>;
  struct Node {
    /// What is taken in all of this node's period but not of its parent's; and in any part of it,
    /// by this node and those below.
    Ranges throughout, sometime;
  };

  /// Visits the nodes that together make up a period, and those above them.
  void visit(int64_t first, int64_t last, function_ref<void(Node &, bool isInside)> action);

  int64_t leaves;
  /// The children of node i are 2i and 2i + 1.
  std::vector<Node> nodes;
};

} // namespace ingot::plan
