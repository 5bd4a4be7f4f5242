// Einsum and other operators that come down to products of stacked matrices.
#include "compiler/import/onnx/Array.h"
#include "compiler/import/onnx/Operators.h"

#include "llvm/ADT/StringExtras.h"

#include <map>

namespace ingot::onnx {
namespace {

/// A letter's code, or for an axis of the ellipsis its negative place from the end.
using Labels = Shape;

struct Factor {
  Array array;
  Labels labels;

  int64_t axisOf(int64_t label) const { return llvm::find(labels, label) - labels.begin(); }
  Shape extents(ShapeRef some) const {
    return llvm::map_to_vector<6>(some, [&](int64_t label) { return array.extent(axisOf(label)); });
  }
  Array inOrder(ArrayRef<int64_t> order) const {
    return array.transpose(
        llvm::map_to_vector(order, [&](int64_t label) { return axisOf(label); }));
  }
};

Labels keep(ShapeRef labels, ShapeRef set, bool inside = true) {
  return llvm::filter_to_vector<6>(
      labels, [&](int64_t label) { return llvm::is_contained(set, label) == inside; });
}

Labels without(ShapeRef labels, ShapeRef set) { return keep(labels, set, false); }

/// The ellipsis, if there is one, stands for `dotted` axes.
Labels parseTerm(Node &node, StringRef term, int64_t dotted) {
  auto [front, back] = term.split("...");
  node.require(llvm::all_of(front, llvm::isAlpha) && llvm::all_of(back, llvm::isAlpha),
               "letters and at most one ellipsis in the term '" + term + "'");
  Labels labels(front.begin(), front.end());
  if (term.contains("...") && dotted > 0)
    llvm::append_range(labels, llvm::seq<int64_t>(-dotted, 0));
  labels.append(back.begin(), back.end());
  return labels;
}

/// Leaves each label once, and none whose extent is 1, so that broadcasting needs no more thought.
Factor withDistinctLabels(Factor factor) {
  auto &[x, labels] = factor;
  for (int64_t axis = std::ssize(labels) - 1; axis >= 0; --axis) {
    int64_t twin = factor.axisOf(labels[axis]);
    Extent extent = x.extent(axis);
    if (extent != 1 && twin == axis)
      continue;
    x = extent == 1 ? x.at(axis, 0)
                    : x.moveAxis(axis, twin + 1)
                          .regroup(twin, 2, extent * extent)
                          .slice(twin, 0, extent, extent + 1);
    labels.erase(labels.begin() + axis);
  }
  return factor;
}

Factor sumAllBut(const Factor &factor, ShapeRef needed) {
  Labels kept = keep(factor.labels, needed);
  auto axes = llvm::map_to_vector(without(factor.labels, needed),
                                  [&](int64_t label) { return factor.axisOf(label); });
  return {factor.array.sum(axes).reshape(factor.extents(kept)), kept};
}

Factor multiply(const Factor &left, const Factor &right, ShapeRef needed) {
  Factor a = sumAllBut(left, joined(needed, right.labels));
  Factor b = sumAllBut(right, joined(needed, left.labels));
  Labels shared = keep(a.labels, b.labels), batch = keep(shared, needed),
         depth = without(shared, needed);
  Labels rows = without(a.labels, shared), columns = without(b.labels, shared);
  auto matrices = [&](const Factor &x, const Labels &first, const Labels &second) {
    return x.inOrder(joined(joined(batch, first), second))
        .reshape(joined(x.extents(batch), {product(x.extents(first)), product(x.extents(second))}));
  };
  Array lhs = matrices(a, rows, depth), rhs = matrices(b, depth, columns);
  Array result = depth.empty() ? lhs * rhs : matmul(lhs, rhs);
  return {result.regroup(std::ssize(batch), 2, joined(a.extents(rows), b.extents(columns))),
          joined(joined(batch, rows), columns)};
}

void importEinsum(Node &node) {
  std::string equation = node.stringAttr("equation").str();
  llvm::erase(equation, ' ');
  auto [left, right] = StringRef(equation).split("->");
  SmallVector<Factor, 2> factors;
  std::map<int64_t, Extent> extents;
  std::map<int64_t, int64_t> uses;
  for (StringRef term : llvm::split(left, ',')) {
    Array x = operand(node, factors.size()).widened();
    Labels labels = parseTerm(node, term, x.rank() + 3 - std::ssize(term));
    if (!node.require(x && std::ssize(labels) == x.rank(), "an input that fits '" + term + "'"))
      return;
    for (auto [label, extent] : llvm::zip_equal(labels, shapeOf(x))) {
      Extent &common = extents.try_emplace(label, 1).first->second;
      node.require(common == 1 || extent == 1 || node.agree(common, extent),
                   "one extent for each label");
      common = extent == 1 ? common : extent;
      ++uses[label];
    }
    factors.push_back(withDistinctLabels({x, labels}));
  }
  Labels output = parseTerm(node, right, extents.empty() ? 0 : -extents.begin()->first);
  for (auto [label, count] : uses)
    if (!StringRef(equation).contains("->") && (label < 0 || count == 1))
      output.push_back(label);
  auto isKnownOnce = [&](int64_t label) {
    return uses[label] > 0 && llvm::count(output, label) == 1;
  };
  if (!node.require(factors.size() == node.inputCount(), "a term for each input") ||
      !node.require(llvm::all_of(output, isKnownOnce),
                    "an output with labels of the inputs, each once"))
    return;

  Factor result = factors.front();
  for (size_t i = 1; i < factors.size(); ++i) {
    Labels needed = output;
    for (const Factor &later : llvm::drop_begin(factors, i + 1))
      needed.append(later.labels);
    result = multiply(result, factors[i], needed);
  }
  result = sumAllBut(result, output);
  auto shape = llvm::map_to_vector(output, [&](int64_t label) { return extents[label]; });
  node.define(result.inOrder(keep(output, result.labels)).reshape(shape).castLike(operand(node)));
}

void importGroupedMatMul(Node &node) {
  Array x = operand(node), groups = operand(node, 2), weights = operand(node, 1).take(0, groups);
  node.require(x.rank() == 2 && weights.rank() == 4, "matrices of tokens and indices");
  weights = node.flag("transB") ? weights.moveAxis(2, 3) : weights;
  Array y = matmul(x.real().regroup(1, 0, {1, 1}), weights.real()).at(2, 0);
  node.define((node.input(3) ? y + operand(node, 3).take(0, groups).real() : y).castLike(x));
}

} // namespace

ArrayRef<Entry> einsumOperators() {
  static constexpr Entry entries[] = {
      {"Einsum", importEinsum},
      {"GroupedMatMul", importGroupedMatMul, 3},
  };
  return entries;
}

} // namespace ingot::onnx
