// The operators into which ONNX Runtime's optimiser fuses the parts of a transformer.
#include "compiler/import/onnx/Array.h"
#include "compiler/import/onnx/Operators.h"
#include "compiler/import/onnx/Quantization.h"

#include <cfloat>

namespace ingot::onnx {
namespace {

void define(const Array &result, size_t i = 0, size_t typeOf = 0) {
  Node &node = result.node();
  node.define(Value(result.castLike(operand(node, typeOf))), i);
}

Array plusInput(const Array &x, size_t i) {
  return x.node().input(i) ? x + operand(x.node(), i).real() : x;
}

template <UnaryKind kind>
void importGelu(Node &node) {
  define(plusInput(operand(node).real(), 1).apply(kind));
}

void importQuickGelu(Node &node) {
  Array x = operand(node).real();
  define(x * (x * node.floatAttr("alpha", 1.702F)).logistic());
}

constexpr float usualEpsilon = 1e-12F;

/// Normalises the last axis, and multiplies by input `scale`.
Array normalized(const Array &x, size_t scale, bool uncentered) {
  Node &node = x.node();
  node.require(node.input(scale) != nullptr, "a tensor as input " + Twine(scale));
  APFloat epsilon(node.floatAttr("epsilon", usualEpsilon));
  return x.with(node.move<NormalizeOp>(x, x.axis(-1), epsilon, uncentered)) *
         operand(node, scale).real();
}

template <bool uncentered>
void importSkipNorm(Node &node) {
  Array sum = plusInput(plusInput(operand(node).real(), uncentered ? 3 : 4), 1);
  Array result = normalized(sum, 2, uncentered);
  define(uncentered ? result : plusInput(result, 3));
  Array mean = uncentered ? sum.constant(0) : sum.mean(-1);
  Array variance = (sum - mean).apply(UnaryKind::Square).mean(-1);
  node.defineAsIs(mean.broadcast(variance.shape()), 1);
  node.defineAsIs((variance + node.floatAttr("epsilon", usualEpsilon)).apply(UnaryKind::Rsqrt), 2);
  define(sum, 3);
}

void importEmbedNorm(Node &node) {
  enum { Words, Segments, WordTable, PlaceTable, SegmentTable, Scale, Bias, Mask, Places };
  node.ignore("mask_index_type");
  Array words = operand(node, Words), places = operand(node, PlaceTable);
  if (!node.require(words.rank() == 2 && node.input(WordTable) && places &&
                        !node.input(Segments) == !node.input(SegmentTable),
                    "rows of tokens, and a table for each kind of index"))
    return;
  Array sum = operand(node, WordTable).take(0, words).real();
  places = node.input(Places) ? places.take(0, operand(node, Places))
                              : places.slice(0, 0, words.extent(1));
  sum = sum + places.real();
  if (node.input(Segments))
    sum = sum + operand(node, SegmentTable).take(0, operand(node, Segments)).real();
  define(plusInput(normalized(sum, Scale, false), Bias), 0, WordTable);
  Array mask = node.input(Mask) ? operand(node, Mask) : words.constant(0).broadcast(words.shape());
  define(equal(mask, 1).castLike(mask).sum(1).reshape(words.extent(0)), 1);
  define(sum, 2, WordTable);
}

/// From `[batch, length, heads * width]` to `[batch, heads, length, width]`.
Array splitHeads(const Array &x) {
  Node &node = x.node();
  int64_t heads = node.intAttr("num_heads");
  if (!node.require(x.rank() == 3 && heads > 0 && x.extent(2) % heads == 0,
                    "inputs of [batch, length, a multiple of num_heads]"))
    return x.with({});
  return x.regroup(2, 1, {heads, x.extent(2) / heads}).moveAxis(2, 1);
}

/// Whether each key counts, as a tensor that broadcasts to the scores. A vector holds where each
/// row's keys end, and then perhaps where they start.
Array visibleKeys(const Array &mask, Extent batch, Extent keys) {
  Node &node = mask.node();
  if (!node.require(mask.rank() == 1 ? mask.size() == batch || mask.size() == 2 * batch
                                     : mask.rank() == 2 || mask.rank() == 3,
                    "a mask of rank 2 or 3, or one or two indices for each row"))
    return mask;
  if (mask.rank() > 1)
    return 0 < (mask.rank() == 2 ? mask.unsqueeze(1) : mask).unsqueeze(1);
  Array places = counting(node, keys).castLike(mask);
  auto bound = [&](int64_t k) { return mask.slice(0, k * batch, batch).reshape({batch, 1, 1, 1}); };
  Array visible = places < bound(0);
  return mask.size() == batch ? visible : visible & (bound(1) <= places);
}

/// The operands have their heads apart, and the result has them joined. `mask` and `bias` may be
/// null. `past` of the keys come before the first query.
Array attend(const Array &queries, const Array &keys, const Array &values, const Array &mask,
             const Array &bias, Extent past) {
  Node &node = queries.node();
  node.require(!node.flag("do_rotary") && !node.flag("past_present_share_buffer"),
               "neither do_rotary nor past_present_share_buffer");
  node.ignore({"mask_filter_value", "rotary_embedding_dim"});
  Extent count = queries.extent(2), total = keys.extent(2);
  double scale = node.floatAttr("scale", 0);
  Array scores = matmul(queries, keys.moveAxis(2, 3)) *
                 (scale != 0 ? scale : 1 / std::sqrt(static_cast<double>(queries.extent(3))));
  if (bias)
    scores = scores + bias.real();
  if (mask)
    scores = scores + where(visibleKeys(mask, queries.extent(0), total), scores.constant(0),
                            node.floatAttr("mask_filter_value", -10000));
  if (node.flag("unidirectional")) {
    // ONNX Runtime, which defines these operators, hides nothing from the last query.
    Array query = counting(node, count).unsqueeze(1);
    Array last = where(query < count - 1, query + past, total);
    scores = where(counting(node, total) <= last, scores, -FLT_MAX);
  }
  Array mixed = matmul(scores.softmax(), values).moveAxis(1, 2);
  return mixed.regroup(2, 2, mixed.extent(2) * mixed.extent(3));
}

/// `project` gives some columns of the product that holds the queries, the keys and the values.
void attendToSelf(Node &node, function_ref<Array(int64_t, int64_t)> project, size_t mask,
                  size_t past, size_t bias, size_t typeOf) {
  int64_t columns = operand(node, 1).extent(1), first = 0;
  Shape widths = node.intsAttr("qkv_hidden_sizes", Shape(3, columns / 3));
  if (!requireSizes(node, widths, "qkv_hidden_sizes") ||
      !node.require(widths.size() == 3 && llvm::sum_of(widths) == columns,
                    "weights for the queries, the keys and the values"))
    return;
  Arrays parts;
  for (auto [i, width] : llvm::enumerate(widths)) {
    Array part = project(first, width);
    if (node.input(2))
      part = part + operand(node, 2).real().slice(0, first, width);
    parts.push_back(splitHeads(part));
    if (i > 0 && node.input(past))
      parts.back() = concat({operand(node, past).real().at(0, i - 1), parts.back()}, 2);
    first += width;
  }
  Extent earlier = parts[1].extent(2) - parts[0].extent(2);
  define(attend(parts[0], parts[1], parts[2], operand(node, mask), operand(node, bias), earlier), 0,
         typeOf);
  if (node.wants(1))
    define(stack({parts[1], parts[2]}, 0), 1, typeOf);
}

void importSelfAttention(Node &node) {
  auto project = [&](int64_t first, int64_t width) {
    Array x = operand(node).real(), weights = operand(node, 1).slice(1, first, width);
    return x.with(matrixProduct(node)(node, Value(x), Value(weights)));
  };
  attendToSelf(node, project, 3, 4, 5, 0);
}

void importQAttention(Node &node) {
  Quantized input = readQuantized(node, 0, 3, 6), weights = readQuantized(node, 1, 4, 7);
  auto project = [&](int64_t first, int64_t width) {
    auto columns = [&](Value all) {
      Array tensor(node, all);
      return tensor.rank() ? tensor.slice(1, first, width) : tensor;
    };
    Quantized some{columns(weights.stored), columns(weights.scale), columns(weights.zero)};
    return Array(node, matrixProduct(node).reals(node, input, some));
  };
  attendToSelf(node, project, 5, 8, noInput, 2);
}

void importMultiHeadAttention(Node &node) {
  enum { Biases = 3, Mask, ScoreBias, Past };
  Arrays parts;
  for (int64_t i = 0, first = 0; i < 3; ++i) {
    Array part = operand(node, i).real();
    // Keys and values of rank 4 have their heads apart and their biases added.
    if (i == 0 || part.rank() != 4) {
      if (node.input(Biases))
        part = part + operand(node, Biases).real().slice(0, first, part.extent(-1));
      first += part.extent(-1);
      part = splitHeads(part);
    }
    if (i > 0 && node.input(Past + i - 1))
      part = concat({operand(node, Past + i - 1).real(), part}, 2);
    if (i > 0)
      define(part, i);
    parts.push_back(part);
  }
  Extent past = node.input(Past) ? operand(node, Past).extent(2) : Extent(0);
  define(attend(parts[0], parts[1], parts[2], operand(node, Mask), operand(node, ScoreBias), past));
}

} // namespace

ArrayRef<Entry> encoderOperators() {
  static constexpr Entry entries[] = {
      {"com.microsoft.Attention", importSelfAttention, 2},
      {"com.microsoft.BiasGelu", importGelu<UnaryKind::Gelu>, 2},
      {"com.microsoft.EmbedLayerNormalization", importEmbedNorm},
      {"com.microsoft.FastGelu", importGelu<UnaryKind::GeluTanh>},
      {"com.microsoft.Gelu", importGelu<UnaryKind::Gelu>},
      {"com.microsoft.MultiHeadAttention", importMultiHeadAttention, 3},
      {"com.microsoft.QAttention", importQAttention, 5},
      {"com.microsoft.QuickGelu", importQuickGelu},
      {"com.microsoft.SkipLayerNormalization", importSkipNorm<false>, 3},
      {"com.microsoft.SkipSimplifiedLayerNormalization", importSkipNorm<true>, 3},
  };
  return entries;
}

} // namespace ingot::onnx
