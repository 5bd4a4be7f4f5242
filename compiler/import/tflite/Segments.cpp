// Operators that combine the rows of a tensor in groups.
#include "compiler/import/common/Blocks.h"
#include "compiler/import/common/Reducers.h"
#include "compiler/import/tflite/Operators.h"
#include "compiler/passes/decompose/Decompose.h"

#include <cfloat>

namespace ingot::tflite {
namespace {

/// What an empty segment holds.
double identityOf(Reduction kind, Value data) {
  if (kind == Reduction::Sum || kind == Reduction::Product)
    return kind == Reduction::Product ? 1 : 0;
  if (isFloat(data))
    return kind == Reduction::Max ? -FLT_MAX : FLT_MAX;
  return kind == Reduction::Max ? INT32_MIN : INT32_MAX;
}

/// `ids` has the first axes of `data`, and numbers the segments.
Value bySegment(Node &node, Reduction kind, Value data, Value ids, Extent count) {
  if (node.failed() || !node.require(rankOf(ids) <= rankOf(data), "a row of data for each id"))
    return {};
  Value base = node.broadcast(node.like(data, identityOf(kind, data)),
                              joined(count, shapeOf(data).drop_front(rankOf(ids))));
  return scatterReducing(node, kind, base, node.reshape(ids, joined(shapeOf(ids), 1)), data);
}

/// Rows with a negative id go to a spare segment. An id that is too great fails the run.
template <Reduction kind>
void importUnsortedSegment(Node &node) {
  Extent count = node.extent(2, "number of segments");
  Value ids = node.plainInput(1);
  ids = node.maximum(ids, node.like(ids, -1));
  ids = node.add(ids, node.like(ids, 1));
  node.define(node.slice(bySegment(node, kind, node.plainInput(0), ids, count + 1), 0, 1, count));
}

/// The last id decides the result's shape.
void importSegmentSum(Node &node) {
  if (Value ids = node.plainInput(1); !evaluateOperators(ids)) {
    if (!node.require(rankOf(ids) == 1, "a vector of segment ids"))
      return;
    Value padded = padOrCrop(node, ids, 0, 1, 0, node.like(ids, -1));
    Value isSorted =
        node.compare(Comparison::LessEqual, node.slice(padded, 0, 0, shapeOf(ids)[0]), ids);
    Value last = node.slice(node.move<RequireOp>(padded, isSorted), 0, shapeOf(ids)[0], 1);
    return node.define(bySegment(node, Reduction::Sum, node.plainInput(0), ids,
                                 node.extentOf(node.add(last, node.like(last, 1)))));
  }
  SmallVector<int64_t> ids = node.integers(1, "segment ids");
  if (node.require(llvm::is_sorted(ids), "segment ids in rising order"))
    node.define(bySegment(node, Reduction::Sum, node.plainInput(0), node.plainInput(1),
                          ids.empty() ? 0 : ids.back() + 1));
}

/// The inputs are the rows to look up, their positions in a sparse tensor and its shape, their
/// weights, and the table. The sparse tensor's last axis is summed.
void importSparseLookup(Node &node) {
  schema::Combiner combiner = node.options<schema::EmbeddingLookupSparseOptions>().combiner();
  Shape dense(node.integers(2, "dense shape"));
  Value ids = node.plainInput(0), positions = node.plainInput(1), table = node.input(4);
  if (!node.require(combiner >= schema::Combiner::MIN && combiner <= schema::Combiner::MAX,
                    "a known combiner") ||
      !node.require(rankOf(ids) == 1 && rankOf(table) >= 2 && dense.size() >= 2 &&
                        node.agree(shapeOf(positions), {shapeOf(ids)[0], std::ssize(dense)}),
                    "a position of two axes or more for each id"))
    return;
  dense.pop_back();
  positions = node.slice(positions, 1, 0, std::ssize(dense));
  auto sum = [&](Value terms) {
    if (node.failed())
      return Value();
    Value zeros = node.zeros(joined(dense, shapeOf(terms).drop_front()), elementOf(terms));
    return node.move<ScatterOp>(zeros, positions, terms, /*accumulate=*/true);
  };
  Value weights = node.reshape(node.input(3), joined(shapeOf(ids), Shape(rankOf(table) - 1, 1)));
  Value result = sum(node.mul(node.take(table, 0, ids), weights));
  if (combiner == schema::Combiner::SUM || node.failed())
    return node.define(result);
  Value total = combiner == schema::Combiner::MEAN
                    ? sum(weights)
                    : node.unary(UnaryKind::Sqrt, sum(node.mul(weights, weights)));
  Value counts = sum(node.broadcast(node.scalar(1), shapeOf(weights)));
  Value isUsed = node.compare(Comparison::Greater, counts, node.scalar(0));
  node.define(node.select(isUsed, node.div(result, total), result));
}

using enum schema::Builtin;

} // namespace

ArrayRef<Entry> segmentOperators() {
  static constexpr Entry table[] = {
      {SEGMENT_SUM, importSegmentSum, 2, Float32 | Int32},
      {UNSORTED_SEGMENT_SUM, importUnsortedSegment<Reduction::Sum>, 3, Float32 | Int32},
      {UNSORTED_SEGMENT_PROD, importUnsortedSegment<Reduction::Product>, 3, Float32 | Int32},
      {UNSORTED_SEGMENT_MAX, importUnsortedSegment<Reduction::Max>, 3, Float32 | Int32},
      {UNSORTED_SEGMENT_MIN, importUnsortedSegment<Reduction::Min>, 3, Float32 | Int32},
      {EMBEDDING_LOOKUP_SPARSE, importSparseLookup, 5, Float32, /*data=*/4},
  };
  return table;
}

} // namespace ingot::tflite
