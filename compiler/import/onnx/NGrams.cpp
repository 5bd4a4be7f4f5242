// Counts of n-grams of tokens.
#include "compiler/import/onnx/Array.h"
#include "compiler/import/onnx/Operators.h"

namespace ingot::onnx {
namespace {

/// Compares the n-grams of each row, at each distance, with all those of the pool.
void importTfIdfVectorizer(Node &node) {
  Array tokens = operand(node).cast(node.builder.getI64Type());
  Array rows = tokens.rank() == 2 ? tokens : tokens.reshape({1, tokens.size()});
  Shape pool = node.intsAttr("pool_int64s"), starts = node.intsAttr("ngram_counts");
  Shape places = node.intsAttr("ngram_indexes");
  int64_t shortest = node.intAttr("min_gram_length"), longest = node.intAttr("max_gram_length");
  int64_t skips = node.intAttr("max_skip_count"), length = rows.extent(1);
  starts.push_back(std::ssize(pool));
  if (!requireSizes(node, joined(joined(places, starts), skips), "indices and counts") ||
      !node.require(!places.empty() && starts.size() > 1 && llvm::is_sorted(starts),
                    "a pool of integers") ||
      !requireTable(node,
                    1024.0 * static_cast<double>(std::min(skips, length) * std::ssize(starts))))
    return;
  Arrays counts;
  for (int64_t n = 1; n < std::ssize(starts); ++n) {
    int64_t grams = (starts[n] - starts[n - 1]) / n;
    Array wanted(node,
                 node.constant<int64_t>({grams, n}, rows.element(),
                                        ShapeRef(pool).slice(starts[n - 1], grams * n).stored()));
    Array &count =
        counts.emplace_back(node, node.broadcast(node.scalar(0), {rows.extent(0), grams}));
    for (int64_t gap = 1;
         n >= shortest && n <= longest && gap <= (n > 1 ? skips + 1 : 1) && (n - 1) * gap < length;
         ++gap) {
      Array found = rows.frames(1, (n - 1) * gap + 1, 1).slice(2, 0, n, gap).unsqueeze(2);
      count = count + equal(found, wanted)
                          .reduce(Reduction::Min, 3)
                          .castLike(count)
                          .sum({1, 3})
                          .reshape(count.shape());
    }
  }
  int64_t width = *llvm::max_element(places) + 1;
  size_t mode = node.choice("mode", {"TF", "IDF", "TFIDF"});
  SmallVector<float> weights = node.floatsAttr("weights");
  Array terms = mode == 1 ? minimum(concat(counts, 1), 1) : concat(counts, 1);
  terms = mode > 0 && !weights.empty() ? terms * floats(node, std::ssize(weights), weights) : terms;
  Array indices(node, node.constant(places, rows.element()));
  Array zeros = terms.constant(0).broadcast({width, rows.extent(0)});
  Array y(node, node.move<ScatterOp>(zeros, indices.unsqueeze(1), terms.moveAxis(0, 1),
                                     /*accumulate=*/true));
  y = y.moveAxis(0, 1);
  node.define(tokens.rank() == 2 ? y : y.at(0, 0));
}

} // namespace

ArrayRef<Entry> nGramOperators() {
  static constexpr Entry entries[] = {
      {"TfIdfVectorizer", importTfIdfVectorizer},
  };
  return entries;
}

} // namespace ingot::onnx
