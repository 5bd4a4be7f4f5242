// What prepares the features of a classical model, and names its results.
#include "compiler/import/onnx/Operators.h"
#include "compiler/import/onnx/Scores.h"

namespace ingot::onnx {
namespace {

Array floatList(Node &node, StringRef name) { return floatRows(node, name, 1).at(1, 0); }

Array integerList(Node &node, StringRef name) {
  Shape values = node.intsAttr(name);
  node.require(!values.empty(), name + ": Ingot has no strings");
  return {node, node.constant(values, node.builder.getI64Type())};
}

Array asFloats(Node &node, size_t input = 0) {
  return operand(node, input).cast(node.builder.getF32Type());
}

void importScaler(Node &node) {
  Array x = operand(node).isDouble() ? operand(node) : asFloats(node);
  Array centred = (x - floatList(node, "offset").castLike(x)).cast(node.builder.getF32Type());
  node.defineAsIs(Value(centred * floatList(node, "scale")));
}

void importNormalizer(Node &node) {
  Array x = asFloats(node);
  size_t norm = node.choice("norm", {"MAX", "L1", "L2"});
  Array size = norm == 0   ? x.reduce(Reduction::Max, -1)
               : norm == 1 ? x.apply(UnaryKind::Abs).sum(-1)
                           : (x * x).sum(-1).apply(UnaryKind::Sqrt);
  node.defineAsIs(Value(where(equal(size, 0), x, x / size)));
}

void importBinarizer(Node &node) {
  Array x = operand(node);
  node.define(where(node.floatAttr("threshold", 0) < x, x.constant(1), 0));
}

void importImputer(Node &node) {
  Array x = operand(node);
  float real = node.floatAttr("replaced_value_float", 0);
  Extent whole = node.intAttr("replaced_value_int64", 0);
  Array isMissing = !x.isFloat()       ? equal(x, whole)
                    : std::isnan(real) ? ~equal(x, x)
                                       : equal(x, real);
  Array values = x.isFloat() ? floatList(node, "imputed_value_floats")
                             : integerList(node, "imputed_value_int64s");
  node.define(where(isMissing, values.castLike(x), x));
}

void importArrayFeatureExtractor(Node &node) {
  Array x = operand(node), places = operand(node, 1);
  node.define((x.rank() == 1 ? x.unsqueeze(0) : x).take(-1, places.reshape(places.size())));
}

void importFeatureVectorizer(Node &node) {
  Shape widths = node.intsAttr("inputdimensions");
  if (!requireSizes(node, widths, "inputdimensions") ||
      !node.require(widths.size() == node.inputCount(), "a dimension for each input"))
    return;
  Arrays parts;
  for (auto [i, width] : llvm::enumerate(widths)) {
    Array x = featureRows(asFloats(node, i));
    parts.push_back(x.pad(1, 0, greater(width - x.extent(1), 0)).slice(1, 0, width));
  }
  node.defineAsIs(Value(concat(parts, 1)));
}

void importOneHotEncoder(Node &node) {
  Array categories = integerList(node, "cats_int64s");
  Array matches = equal(operand(node).castLike(categories).unsqueeze(-1), categories)
                      .cast(node.builder.getF32Type());
  node.defineAsIs(Value(node.flag("zeros", true) ? matches : matches.checked(0 < matches.sum(-1))));
}

/// Of equal keys the last counts.
void importLabelEncoder(Node &node) {
  auto list = [&](const std::string &role) {
    if (!node.has(role + "_tensor"))
      return node.has(role + "_floats") ? floatList(node, role + "_floats")
                                        : integerList(node, role + "_int64s");
    Binding tensor = node.tensorAttr(role + "_tensor");
    return Array(node, tensor.tensor, tensor.format);
  };
  Array keys = list("keys"), values = list("values"), x = operand(node).unsqueeze(-1);
  Array real = floats(node, 1, node.floatAttr("default_float", -0.0F)),
        whole = integer(node, node.intAttr("default_int64", -1));
  node.ignore("default_string");
  Array other = node.has("default_tensor") ? list("default")
                                           : (values.isFloat() ? real : whole).castLike(values);
  Array matches = equal(x, keys) | (~equal(x, x) & ~equal(keys, keys));
  node.require(keys.shape() == values.shape(), "a value for each key");
  Array place =
      where(matches, counting(node, keys.size()) + 1, 0).reduce(Reduction::Max, -1).at(-1, 0);
  node.defineAsIs(concat({other.reshape(1), values}, 0).take(0, place));
}

/// The scores stay a tensor, whose columns are the classes in order.
void importZipMap(Node &node) {
  node.ignore({"classlabels_int64s", "classlabels_strings"});
  node.define(node.input());
}

} // namespace

ArrayRef<Entry> featureOperators() {
  static constexpr Entry entries[] = {
      {"ai.onnx.ml.ArrayFeatureExtractor", importArrayFeatureExtractor, 2, Wide},
      {"ai.onnx.ml.Binarizer", importBinarizer, 1, Wide},
      {"ai.onnx.ml.FeatureVectorizer", importFeatureVectorizer},
      {"ai.onnx.ml.Imputer", importImputer, 1, Wide},
      {"ai.onnx.ml.LabelEncoder", importLabelEncoder, 1, Wide},
      {"ai.onnx.ml.Normalizer", importNormalizer},
      {"ai.onnx.ml.OneHotEncoder", importOneHotEncoder, 1, Wide},
      {"ai.onnx.ml.Scaler", importScaler, 1, Wide},
      {"ai.onnx.ml.ZipMap", importZipMap},
  };
  return entries;
}

} // namespace ingot::onnx
