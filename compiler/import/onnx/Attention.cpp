// Attention, and the layers that language models put around it or in its place.
#include "compiler/import/onnx/Control.h"
#include "compiler/import/onnx/Operators.h"

#include <cmath>

namespace ingot::onnx {
namespace {

/// From `[batch, time, heads * width]` to `[batch, heads, time, width]`.
Array separateHeads(const Array &x, int64_t heads) {
  if (!x.node().require(x.rank() == 3 && heads > 0 && x.extent(2) % heads == 0,
                        "a shape that divides into " + Twine(heads) + " heads, not " +
                            describe(x.shape())))
    return x.with({});
  return x.regroup(2, 1, {heads, x.extent(2) / heads}).moveAxis(2, 1);
}

Array joinHeads(const Array &x) {
  return x.moveAxis(1, 2).regroup(2, 2, x.extent(1) * x.extent(3));
}

/// An input of rank 4 has its heads apart already.
Array headsOf(Node &node, size_t i, StringRef count) {
  Array x = operand(node, i);
  node.ignore(count);
  return x.rank() == 4 ? x : separateHeads(x, node.intAttr(count));
}

/// A product of `[batch, heads, rows, depth]` with matrices that neighbouring heads share.
Array groupedProduct(const Array &x, const Array &shared) {
  int64_t heads = x.extent(1), groups = shared.extent(1);
  Extent rows = x.extent(2);
  if (!x.node().require(groups > 0 && heads % groups == 0, "heads that divide into groups"))
    return x;
  return matmul(x.regroup(1, 2, {groups, heads / groups * rows}), shared)
      .regroup(1, 2, {heads, rows});
}

float defaultScale(const Array &query) {
  return 1 / std::sqrt(static_cast<float>(query.extent(3)));
}

/// What is added to the scores: the mask, and minus infinity where a query may not see a key.
std::optional<Array> attentionBias(Node &node, Extent queries, Extent keys) {
  Array zero(node, node.scalar(0));
  std::optional<Array> bias;
  auto allow = [&](const Array &seen) { bias = where(seen, bias.value_or(zero), -INFINITY); };
  if (Array mask = operand(node, 3)) {
    mask = mask.isBool() ? where(mask, zero, -INFINITY) : mask.castLike(zero);
    bias = mask.pad(-1, 0, keys - mask.extent(-1), -INFINITY);
  }
  Type i64 = node.builder.getI64Type();
  Array key = counting(node, keys).cast(i64),
        query = counting(node, queries).cast(i64).unsqueeze(1);
  if (node.input(4))
    query = query + operand(node, 4).extent(2);
  if (Array lengths = operand(node, 6)) {
    lengths = lengths.checked((0 <= lengths) & (lengths <= keys));
    lengths = lengths.reshape({lengths.size(), 1, 1, 1});
    query = node.input(4) ? query : query + (lengths - queries);
    allow(key < lengths);
  }
  int64_t left = node.intAttr("left_window_size", -1);
  int64_t right = node.intAttr("right_window_size", -1);
  right = node.flag("is_causal") ? 0 : right;
  if (left >= 0)
    allow(query - static_cast<double>(std::min<int64_t>(left, INT32_MAX)) <= key);
  if (right >= 0)
    allow(key <= query + static_cast<double>(std::min<int64_t>(right, INT32_MAX)));
  return bias;
}

void importScaledAttention(Node &node) {
  node.ignore("softmax_precision");
  Array query = headsOf(node, 0, "q_num_heads").real();
  auto withPast = [&](size_t i) {
    Array now = headsOf(node, i, "kv_num_heads");
    Array all = node.input(i + 3) ? concat({operand(node, i + 3), now}, 2) : now;
    node.define(all, i);
    return all.real();
  };
  Array key = withPast(1), value = withPast(2);
  Arrays stages{groupedProduct(query, key.moveAxis(2, 3)) *
                node.floatAttr("scale", defaultScale(query))};
  float cap = node.floatAttr("softcap", 0);
  stages.push_back(cap > 0 ? (stages.back() / cap).tanh() * cap : stages.back());
  std::optional<Array> bias = attentionBias(node, query.extent(2), key.extent(2));
  stages.push_back(bias ? stages.back() + bias->broadcast(stages.back().shape()) : stages.back());
  Array weights = stages.back().softmax();
  // A query that sees no key gives zeros.
  if (bias)
    weights = where(equal(bias->reduce(Reduction::Max, -1), -INFINITY), 0, weights);
  stages.push_back(weights);
  Array result = groupedProduct(weights, value).castLike(operand(node));
  node.define(operand(node).rank() == 3 ? joinHeads(result) : result);
  int64_t shown = node.intAttr("qk_matmul_output_mode", 0);
  if (node.require(shown >= 0 && shown < std::ssize(stages), "a qk_matmul_output_mode of 0 to 3"))
    node.define(stages[shown].castLike(result), 3);
}

/// The `tables` of cosines and sines start at that input. `places` picks their rows, if not null.
void defineRotated(const Array &heads, size_t tables, const Array &places) {
  Node &node = heads.node();
  Array x = heads.real().moveAxis(1, 2);
  int64_t width = x.extent(3), turned = node.intAttr("rotary_embedding_dim", 0);
  turned = turned == 0 ? width : turned;
  if (!node.require(turned > 0 && turned <= width && turned % 2 == 0, "an even width to rotate"))
    return;
  int64_t half = turned / 2;
  auto wave = [&](size_t i) {
    Array table = places ? operand(node, i).take(0, places) : operand(node, i);
    return table.real().unsqueeze(2).broadcast({x.extent(0), x.extent(1), 1, half});
  };
  Array cosine = wave(tables), sine = wave(tables + 1);
  bool interleaved = node.flag("interleaved");
  Array a = x.slice(3, 0, half, interleaved ? 2 : 1);
  Array b = interleaved ? x.slice(3, 1, half, 2) : x.slice(3, half, half);
  Array pairs = stack({cosine * a - sine * b, sine * a + cosine * b}, interleaved ? 4 : 3);
  Array y = concat({pairs.regroup(3, 2, turned), x.slice(3, turned, width - turned)}, 3);
  y = y.castLike(operand(node)).moveAxis(2, 1);
  node.define(operand(node).rank() == 3 ? joinHeads(y) : y);
}

void importRotaryEmbedding(Node &node) {
  defineRotated(headsOf(node, 0, "num_heads"), 1, operand(node, 3));
}

/// ONNX Runtime's form, in which a single position is that of the first token.
void importContribRotaryEmbedding(Node &node) {
  node.require(!node.flag("is_packed_batching") && node.floatAttr("scale", 1) == 1,
               "no packed batches, and a scale of 1");
  Array x = operand(node), places = operand(node, 1);
  int64_t heads = node.intAttr("num_heads", 0);
  if (x.rank() != 4)
    x = separateHeads(x, heads ? Extent(heads)
                               : x.extent(2) / greater(2 * operand(node, 2).extent(1), 1));
  if (places.rank() < 2)
    places = (places.reshape({}) + counting(node, x.extent(2)).castLike(places)).unsqueeze(0);
  defineRotated(x, 2, places);
}

/// The state of a head is a matrix, which decays and takes in an outer product in each step.
void importLinearAttention(Node &node) {
  size_t rule = node.choice("update_rule", {"gated_delta", "gated", "delta", "linear"});
  node.ignore("chunk_size");
  node.ignoreInput(4);
  node.ignoreInput(5);
  bool decays = rule < 2, corrects = rule % 2 == 0;
  int64_t keyHeads = node.intAttr("kv_num_heads"), heads = node.intAttr("v_num_heads", 0);
  heads = heads == 0 ? keyHeads : heads;
  auto sequence = [&](size_t i, int64_t count) {
    return separateHeads(operand(node, i).real(), count);
  };
  Array query = sequence(0, node.intAttr("q_num_heads"));
  Arrays parts{query, sequence(1, keyHeads), sequence(2, heads)};
  if (node.failed() || !node.require(heads % keyHeads == 0, "heads that divide into groups"))
    return;
  for (Array &part : llvm::drop_end(parts))
    part = part.repeat(1, heads / keyHeads);
  if (decays)
    parts.push_back(sequence(4, heads).apply(UnaryKind::Exp));
  if (corrects)
    parts.push_back(sequence(5, operand(node, 5).extent(2)));
  Shape shape{query.extent(0), heads, query.extent(3), parts[2].extent(3)};
  for (Array &part : parts)
    part = part.moveAxis(2, 0).unsqueeze(3);

  Array past = node.input(3) ? operand(node, 3) : operand(node).constant(0).broadcast(shape);
  Arrays results = scan(node, past.real(), parts, [&](ArrayRef<Array> now) {
    Array state = decays ? now[0] * now[4].moveAxis(2, 3) : now[0], key = now[2];
    Array update = corrects ? now.back() * (now[3] - matmul(key, state)) : now[3];
    state = state + key.moveAxis(2, 3) * update;
    Arrays next{state, groupedProduct(now[1], state).at(2, 0)};
    next.append(node.wants(2) ? 1 : 0, state);
    return next;
  });
  if (node.failed())
    return;
  float scale = node.floatAttr("scale", 0);
  Array output = results[1].moveAxis(0, 2) * (scale == 0 ? defaultScale(query) : scale);
  node.define(joinHeads(output).castLike(operand(node)));
  node.define(results[0].castLike(past), 1);
  if (node.wants(2))
    node.define(results[2].moveAxis(0, 1).castLike(past), 2);
}

void importCausalConvWithState(Node &node) {
  Array x = operand(node), weights = operand(node, 1).real();
  int64_t taps = weights.extent(2), dilation = node.intAttr("dilation", 1);
  Extent length = x.extent(2);
  if (!requireSizes(node, {taps, dilation}, "kernel size and dilation", 1) ||
      !node.require(x.rank() == 3, "an input of rank 3"))
    return;
  int64_t history = (taps - 1) * dilation, channels = x.extent(1);
  Array all = node.input(3) ? concat({operand(node, 3), x}, 2) : x.pad(2, history, 0);
  node.require(all.extent(2) == history + length, "a state of " + Twine(history) + " samples");
  node.define(all.slice(2, length, history), 1);
  Value bias = node.input(2);
  bool isPlain = node.choice("activation", {"none", "silu", "swish"}) == 0;
  if (length == 0)
    return node.define(x);
  Array image = all.real().moveAxis(1, 2).unsqueeze(1);
  Array kernel = weights.reshape({channels, taps}).moveAxis(0, 1).reshape({1, 1, taps, channels});
  Array y(node, node.move<DepthwiseConv2DOp>(image, kernel, bias, Shape{1, 1}, Shape{1, dilation},
                                             Shape(4, 0)));
  y = isPlain ? y : y * y.logistic();
  node.define(y.castLike(x).at(1, 0).moveAxis(2, 1));
}

} // namespace

ArrayRef<Entry> attentionOperators() {
  static constexpr Entry entries[] = {
      {"Attention", importScaledAttention, 3},
      {"CausalConvWithState", importCausalConvWithState, 2},
      {"LinearAttention", importLinearAttention, 3},
      {"RotaryEmbedding", importRotaryEmbedding, 3},
      {"com.microsoft.RotaryEmbedding", importContribRotaryEmbedding, 4},
  };
  return entries;
}

} // namespace ingot::onnx
