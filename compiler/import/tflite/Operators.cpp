#include "compiler/import/tflite/Operators.h"

#include "compiler/import/common/Lacks.h"
#include "compiler/import/tflite/Import.h"
#include "compiler/import/tflite/Tensors.h"

#include "llvm/ADT/StringExtras.h"

#include <map>

namespace ingot::tflite {
namespace {

using schema::TensorType;

/// In the order of the bits of Types, which end with Hybrid.
constexpr std::array dataTypes{TensorType::FLOAT32, TensorType::FLOAT16, TensorType::INT8,
                               TensorType::UINT8,   TensorType::INT16,   TensorType::INT32,
                               TensorType::INT64,   TensorType::BOOL,    TensorType::COMPLEX64};

std::string namesOf(unsigned types) {
  SmallVector<std::string> names;
  for (auto [bit, type] : llvm::enumerate(dataTypes))
    if (types >> bit & 1)
      names.push_back(StringRef(schema::EnumNameTensorType(type)).lower());
  if (types & Hybrid)
    names.emplace_back("hybrid");
  return llvm::join(names, ", ");
}

/// By name.
const std::map<StringRef, const Entry *> &entries() {
  static const auto table = [] {
    std::map<StringRef, const Entry *> all;
    for (ArrayRef<Entry> group :
         {elementwiseOperators(), layerOperators(), movementOperators(), recurrentOperators(),
          variableOperators(), axisOperators(), mathOperators(), controlOperators(),
          indexingOperators(), shapeOperators(), signalOperators(), convolutionOperators(),
          detectionOperators(), segmentOperators(), sliceOperators(), stableHloOperators(),
          randomOperators(), selectionOperators()})
      for (const Entry &entry : group)
        all[entry.customName ? entry.customName : schema::EnumNameBuiltin(entry.code)] = &entry;
    return all;
  }();
  return table;
}

/// One of Types, or 0 if the operator has no data.
unsigned typeOfData(const schema::Subgraph &graph, const schema::Operator &op, const Entry &entry) {
  unsigned data = 0, all = 0;
  for (uint32_t i : llvm::seq(list(op.inputs()).size())) {
    if (op.inputs()->Get(i) == absent)
      continue;
    const auto *found =
        llvm::find(dataTypes, widenedType(graph.tensors()->Get(op.inputs()->Get(i))->type()));
    unsigned type = found == dataTypes.end() ? 0 : 1U << (found - dataTypes.begin());
    all |= type;
    data = i == entry.data ? type : data;
  }
  return (data & Float) && (all & Bytes) ? Hybrid : data;
}

/// Why a builtin, or a custom operator of LiteRT's own, has no entry.
StringRef reasonAgainst(StringRef name) {
  auto isAmong = [&](std::initializer_list<StringRef> names) {
    return llvm::is_contained(names, name);
  };
  if (name == "STABLEHLO_RNG_BIT_GENERATOR")
    return "It gives the bits of one particular generator";
  if (name.starts_with("HASHTABLE") || isAmong({"LSH_PROJECTION", "SKIP_GRAM"}))
    return "It works with strings or hashes";
  if (name == "NumericVerify")
    return "It is the quantisation debugger's, and writes a log";
  return "LiteRT has no kernel for it either";
}

/// Says what to do about the custom operators that converters leave behind.
std::string customLack(StringRef name) {
  StringRef advice;
  if (name.starts_with("Flex"))
    advice = " (a Flex operator, which needs TensorFlow: convert without SELECT_TF_OPS)";
  else if (name == "edgetpu-custom-op")
    advice = " (Edge TPU code: compile the model as it was before edgetpu_compiler)";
  else if (name == "ethos-u")
    advice = " (Ethos-U code: compile the model as it was before Vela)";
  return ("the custom operator " + name + advice).str();
}

/// Whether the operator is right for a type that is held as bits.
bool takesBits(const schema::Operator &op, schema::Builtin code, TensorType type) {
  using enum schema::Builtin;
  constexpr std::array moves{BITCAST,
                             BROADCAST_TO,
                             CONCATENATION,
                             DYNAMIC_UPDATE_SLICE,
                             EXPAND_DIMS,
                             FILL,
                             GATHER,
                             GATHER_ND,
                             IF,
                             MIRROR_PAD,
                             PACK,
                             PAD,
                             PADV2,
                             RANK,
                             RESHAPE,
                             REVERSE_V2,
                             SELECT,
                             SELECT_V2,
                             SHAPE,
                             SLICE,
                             SPLIT,
                             SPLIT_V,
                             SQUEEZE,
                             STABLEHLO_CASE,
                             STABLEHLO_COMPOSITE,
                             STRIDED_SLICE,
                             TILE,
                             TRANSPOSE,
                             UNPACK,
                             WHILE};
  constexpr std::array wrapping{ADD,           BITWISE_XOR,   MUL,
                                STABLEHLO_ADD, STABLEHLO_AND, STABLEHLO_MULTIPLY};
  if (orDefaults(op.options_as_AddOptions()).activation() != schema::Activation::NONE ||
      orDefaults(op.options_as_MulOptions()).activation() != schema::Activation::NONE)
    return false;
  return llvm::is_contained(moves, code) ||
         (type != TensorType::FLOAT64 && llvm::is_contained(wrapping, code)) ||
         (type != TensorType::UINT64 && code == CAST) ||
         ((type == TensorType::UINT16 || type == TensorType::UINT32) && code == RIGHT_SHIFT);
}

/// What is lacking for this operator, such as "GELU" or "ADD on int16"; or nothing.
std::string lackFor(const File &file, const schema::Subgraph &graph, const schema::Operator &op) {
  const Entry *entry = findEntry(file, op);
  if (!entry)
    return file.code(op) == schema::Builtin::CUSTOM ? customLack(file.name(op)) : file.name(op);
  using enum schema::Builtin;
  if (std::string field = file.unknownField(op); !field.empty())
    return file.name(op) + " with " + field;
  bool takesComplex = (entry->types & Complex) || entry->code == RFFT2D;
  bool takesBlocks = entry->code == FULLY_CONNECTED || entry->code == EMBEDDING_LOOKUP;
  for (const auto *indices : {op.inputs(), op.outputs()}) {
    for (uint32_t i : llvm::seq(list(indices).size())) {
      if (indices->Get(i) == absent)
        continue;
      const schema::Tensor &tensor = *graph.tensors()->Get(indices->Get(i));
      std::string lack = unsupportedFeature(file, tensor);
      if (isComplex(tensor) && !takesComplex)
        lack = "complex64 tensors";
      if (isHeldAsBits(tensor) && !takesBits(op, entry->code, tensor.type()))
        lack = tensorsOf(tensor.type());
      if (blocksOf(tensor) && !(takesBlocks && indices == op.inputs() && i == 1))
        lack = "blockwise quantisation";
      if (!lack.empty())
        return file.name(op) + " on " + lack;
    }
  }
  unsigned type = entry->types ? typeOfData(graph, op, *entry) : 0;
  return type & ~entry->types ? file.name(op) + " on " + namesOf(type) : "";
}

/// Subgraphs are imported wherever they are called, so a small file can stand for a huge model.
LogicalResult verifyUnfoldedSize(const File &file, Location loc) {
  constexpr int64_t mostOperators = 1'000'000, deepest = 32;
  const auto &graphs = *file.model().subgraphs();
  std::set<uint32_t> reachable = file.reachable();
  // Each round follows the calls one level further.
  std::vector<int64_t> sizes(graphs.size());
  for (int64_t round = 0; round < deepest; ++round) {
    std::vector<int64_t> next(graphs.size());
    for (uint32_t g : reachable) {
      for (const schema::Operator *op : list(graphs[g]->operators())) {
        ++next[g];
        for (uint32_t callee : file.callees(*op))
          next[g] += sizes[callee];
      }
      if (next[g] > mostOperators)
        return emitError(loc, "the model unfolds into more than a million operators, or has "
                              "subgraphs that call each other without end");
    }
    if (std::exchange(sizes, next) == next)
      break;
  }
  return success();
}

/// Sparse constants are made dense, and one that holds only zeros can claim any size.
LogicalResult verifyDenseSize(const File &file, Location loc) {
  constexpr int64_t least = 1 << 25, mostGrowth = 32;
  int64_t most = least + mostGrowth * file.size(), total = 0;
  for (uint32_t g : file.reachable()) {
    for (const schema::Tensor *tensor : list(file.model().subgraphs()->Get(g)->tensors())) {
      if (!tensor->sparsity())
        continue;
      Shape shape = toShape(tensor->shape());
      auto error = [&] { return emitError(loc) << "tensor '" << text(tensor->name()) << "' "; };
      if (failed(verifyLimits(shape, error)))
        return failure();
      if ((total += product(shape)) > most)
        return error() << "brings the sparse constants to " << total
                       << " elements, and the limit for a file of this size is " << most;
    }
  }
  return success();
}

} // namespace

const Entry *findEntry(const File &file, const schema::Operator &op) {
  auto found = entries().find(file.name(op));
  return found == entries().end() || found->second->code != file.code(op) ? nullptr : found->second;
}

LogicalResult verifySupported(const File &file, Location loc) {
  if (failed(verifyUnfoldedSize(file, loc)) || failed(verifyDenseSize(file, loc)))
    return failure();
  Lacks lacks;
  for (uint32_t g : file.reachable()) {
    const schema::Subgraph &graph = *file.model().subgraphs()->Get(g);
    for (uint32_t i : llvm::seq(list(graph.operators()).size())) {
      const schema::Operator &op = *graph.operators()->Get(i);
      if (std::string lack = lackFor(file, graph, op); !lack.empty())
        lacks.add(lack, file.place(graph, i).substr(file.name(op).size() + 1) +
                            (g > 0 ? " in subgraph " + std::to_string(g) : ""));
    }
  }
  for (int32_t index : list(file.main().inputs())) {
    const schema::Tensor &input = *file.main().tensors()->Get(index);
    lacks.add(unsupportedPort(file, input), "input '" + text(input.name()).str() + "'");
  }
  for (int32_t index : list(file.main().outputs()))
    if (const auto *output = file.main().tensors()->Get(index);
        unsupportedFeature(file, *output).empty())
      lacks.add(unsupportedPort(file, *output), "output '" + text(output->name()).str() + "'");
  return lacks.report(loc);
}

} // namespace ingot::tflite

void ingot::printTfliteOperators(llvm::raw_ostream &out) {
  out << "| Operator | Types |\n|---|---|\n";
  for (auto [name, entry] : tflite::entries())
    out << "| " << name << " | " << (entry->types ? tflite::namesOf(entry->types) : "-") << " |\n";
  std::set<StringRef> names{"NumericVerify"};
  for (tflite::schema::Builtin code : tflite::schema::EnumValuesBuiltin())
    if (code != tflite::schema::Builtin::CUSTOM)
      names.insert(tflite::schema::EnumNameBuiltin(code));
  std::map<StringRef, SmallVector<StringRef>> left;
  for (StringRef name : names)
    if (!tflite::entries().contains(name))
      left[tflite::reasonAgainst(name)].push_back(name);
  out << "\n| Refused | Why |\n|---|---|\n";
  for (const auto &[reason, some] : left)
    out << "| " << llvm::join(some, ", ") << " | " << reason << " |\n";
}
