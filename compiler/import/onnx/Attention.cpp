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
  if (!x.node().require(groups > 0 && heads % groups == 0, "heads that divide into groups"))
    return x;
  return matmul(x.regroup(1, 1, {groups, heads / groups}), shared.unsqueeze(2))
      .regroup(1, 2, heads);
}

Array softCapped(const Array &scores) {
  float cap = scores.node().floatAttr("softcap", 0);
  return cap > 0 ? (scores / cap).tanh() * cap : scores;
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
  stages.push_back(softCapped(stages.back()));
  std::optional<Array> bias = attentionBias(node, query.extent(2), key.extent(2));
  stages.push_back(bias ? stages.back() + bias->broadcast(stages.back().shape()) : stages.back());
  Array weights = stages.back().softmax();
  // A query that sees no key gives zeros. Under a causal mask alone, each sees the first.
  auto unlessBlind = [&](const Array &x) {
    bool mayBeBlind = node.input(3) || node.input(6) || node.intAttr("left_window_size", -1) >= 0;
    return mayBeBlind ? where(equal(bias->reduce(Reduction::Max, -1), -INFINITY), 0, x) : x;
  };
  stages.push_back(unlessBlind(weights));
  Array result = unlessBlind(groupedProduct(weights, value)).castLike(operand(node));
  node.define(operand(node).rank() == 3 ? joinHeads(result) : result);
  int64_t shown = node.intAttr("qk_matmul_output_mode", 0);
  if (node.require(shown >= 0 && shown < std::ssize(stages), "a qk_matmul_output_mode of 0 to 3"))
    node.define(stages[shown].castLike(result), 3);
}

/// The `tables` of cosines and sines start at that input. `places` picks their rows, if not null.
/// The first `turned` elements of each head are rotated, or all if that is 0.
Array rotated(const Array &heads, size_t tables, const Array &places, Extent turned,
              bool interleaved) {
  Node &node = heads.node();
  Array x = heads.real().moveAxis(1, 2);
  int64_t width = x.extent(3);
  turned = turned == 0 ? Extent(width) : turned;
  if (!node.require(turned > 0 && turned <= width && turned % 2 == 0, "an even width to rotate"))
    return heads;
  int64_t half = turned / 2;
  auto wave = [&](size_t i) {
    Array table = places ? operand(node, i).take(0, places) : operand(node, i);
    return table.real().unsqueeze(2).broadcast({x.extent(0), x.extent(1), 1, half});
  };
  Array cosine = wave(tables), sine = wave(tables + 1);

  Array a = x.slice(3, 0, half, interleaved ? 2 : 1);
  Array b = interleaved ? x.slice(3, 1, half, 2) : x.slice(3, half, half);
  Array pairs = stack({cosine * a - sine * b, sine * a + cosine * b}, interleaved ? 4 : 3);
  Array y = concat({pairs.regroup(3, 2, turned), x.slice(3, turned, width - turned)}, 3);
  return y.castLike(operand(node)).moveAxis(2, 1);
}

void defineRotated(const Array &heads, size_t tables, const Array &places) {
  Node &node = heads.node();
  Array y = rotated(heads, tables, places, node.intAttr("rotary_embedding_dim", 0),
                    node.flag("interleaved"));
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

/// `now` after the first `starts` entries of each sequence's `past`, and then zeros up to `length`.
Array insertRows(const Array &past, const Array &now, const Array &starts, Extent length) {
  Array place = counting(past.node(), length), added = place - starts;
  Array from = where(place < starts, place, minimum(added, now.extent(2)) + past.extent(2));
  Shape shape = now.shape();
  shape[2] = length;
  return concat({past, now}, 2)
      .pad(2, 0, 1)
      .takeAlong(2, from.unsqueeze(1).unsqueeze(3).broadcast(shape));
}

/// One sequence whose past is open has a cache that grows. Otherwise the cache may have room to
/// spare, and each sequence has a length of its own.
void importGroupQueryAttention(Node &node) {
  enum { Query, Key, Value, PastKey, PastValue, Lasts, Total, Cosines, Sines, Places, Bias };
  int64_t heads = node.intAttr("num_heads"), groups = node.intAttr("kv_num_heads");
  if (!requireSizes(node, {heads, groups}, "numbers of heads", 1) ||
      !node.require(node.input(Lasts) && node.input(Total),
                    "seqlens_k and total_sequence_length") ||
      !node.require(node.intAttr("smooth_softmax", 0) <= 0 && !node.flag("qk_output"),
                    "neither smooth_softmax nor qk_output"))
    return;
  Arrays parts = node.input(Key) ? Arrays{separateHeads(operand(node, Query), heads),
                                          separateHeads(operand(node, Key), groups),
                                          separateHeads(operand(node, Value), groups)}
                                 : split(separateHeads(operand(node, Query), heads + 2 * groups), 1,
                                         {heads, groups, groups});
  if (node.failed())
    return;
  Extent batch = parts[Query].extent(0), count = parts[Query].extent(2);
  Extent past = node.input(PastKey) ? operand(node, PastKey).extent(2) : Extent(0);
  Extent total = node.extent(Total, "total_sequence_length");
  Array lengths = operand(node, Lasts).reshape({batch, 1}) + 1;
  bool grows = batch == 1 && (past.isOpen() || past == 0);
  Array starts = lengths.constant(past).reshape({1, 1});
  if (grows) {
    node.require(node.agree(total, past + count),
                 "a total_sequence_length of the past and the new tokens");
    starts = starts.checked(equal(lengths, past + count));
  } else {
    node.require(total >= count, "a total_sequence_length of at least the new tokens");
    // A prompt starts at 0, and may be padded.
    starts = where(equal(lengths.constant(total), count), 0, lengths - count);
    starts = starts.checked((0 <= starts) & (starts <= past) & (0 < lengths) & (lengths <= total));
  }
  Array places = starts + counting(node, count);

  bool interleaved = node.flag("rotary_interleaved");
  node.ignoreInput(Cosines);
  node.ignoreInput(Sines);
  Array turns = node.input(Places) ? operand(node, Places) : places;
  for (Array &part : llvm::drop_end(parts))
    if (node.flag("do_rotary"))
      part = rotated(part, Cosines, turns, 2 * operand(node, Cosines).extent(1), interleaved);
  for (size_t i : {Key, Value}) {
    Array old = node.input(i + 2) ? operand(node, i + 2) : parts[i].slice(2, 0, 0);
    parts[i] = grows ? concat({old, parts[i]}, 2)
                     : insertRows(old, parts[i], starts, greater(past, total));
    node.define(parts[i], i);
  }

  float scale = node.floatAttr("scale", 0);
  Array scores = softCapped(groupedProduct(parts[Query].real(), parts[Key].real().moveAxis(2, 3)) *
                            (scale == 0 ? defaultScale(parts[Query]) : scale));
  Extent keys = parts[Key].extent(2);
  if (Array bias = operand(node, Bias))
    scores = scores + bias.real().pad(-1, 0, keys - bias.extent(-1));
  Array key = counting(node, keys), query = places.unsqueeze(1).unsqueeze(3);
  Array seen = key <= query;
  if (int64_t window = node.intAttr("local_window_size", -1); window >= 0)
    seen = seen & (query - static_cast<double>(std::min<int64_t>(window, INT32_MAX)) < key);
  Array weights = where(seen, scores, -INFINITY).softmax();
  node.define(joinHeads(groupedProduct(weights, parts[Value].real())).castLike(operand(node)));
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
      {"com.microsoft.GroupQueryAttention", importGroupQueryAttention},
      {"com.microsoft.RotaryEmbedding", importContribRotaryEmbedding, 4},
  };
  return entries;
}

} // namespace ingot::onnx
