// Operators whose indices may be known only at run time.
#include "compiler/import/common/Blocks.h"
#include "compiler/import/tflite/Operators.h"
#include "compiler/import/tflite/Tensors.h"
#include "compiler/import/tflite/Weights.h"
#include "compiler/passes/decompose/Decompose.h"

namespace ingot::tflite {
namespace {

void importGather(Node &node) {
  const auto &options = node.options<schema::GatherOptions>();
  int64_t batchRank = options.batch_dims() + (options.batch_dims() < 0 ? rankOf(node.input(1)) : 0);
  int64_t axis = node.axis(options.axis(), rankOf(node.input(0)));
  node.define(node.take(node.input(0), axis, node.plainInput(1), batchRank));
}

void importGatherNd(Node &node) {
  node.define(node.move<GatherOp>(node.input(0), node.plainInput(1), uint64_t{0}));
}

/// Only the rows that are read are dequantised.
Value lookUpScaled(Node &node, Value table, Value indices) {
  table = asSignedBytes(node, table);
  if (node.failed())
    return {};
  Quantization rows(table);
  if (!node.require(isQuantized(table, 8) && rows.axis.value_or(0) == 0 &&
                        llvm::all_of(rows.zeros, [](int32_t zero) { return zero == 0; }),
                    "an 8-bit table without zero points, scaled by row or as a whole"))
    return {};
  Type f32 = node.attributes().getF32Type();
  if (!rows.axis)
    return node.create<DequantizeOp>(f32, node.take(table, 0, indices));
  Value bytes = node.create<ConstantOp>(storageOf(table), evaluateOperators(table));
  Value column = node.constant<float>(joined(std::ssize(rows.scales), Shape(rankOf(table) - 1, 1)),
                                      f32, llvm::to_vector_of<float>(rows.scales));
  Value found = node.cast(node.take(bytes, 0, indices), f32);
  return node.mul(found, node.take(column, 0, indices));
}

void importEmbeddingLookup(Node &node) {
  Value table = node.input(1), indices = node.plainInput(0);
  Type type = node.outputType();
  if (blocksOf(node.inputTensor(1)) &&
      node.require(isa_and_present<FloatType>(type), "a float output"))
    return node.define(node.cast(dequantizeBlocks(node, 1, indices), type));
  bool isHybrid = isQuantized(table) && isa_and_present<FloatType>(type);
  node.define(isHybrid ? node.cast(lookUpScaled(node, table, indices), type)
                       : node.take(table, 0, indices));
}

/// Reverses the first `lengths[b]` elements of row b. A length beyond the axis fails the run.
void importReverseSequence(Node &node) {
  const auto &options = node.options<schema::ReverseSequenceOptions>();
  Value input = node.input(0), lengths = node.plainInput(1);
  int64_t rank = rankOf(input);
  int64_t axis = node.axis(options.axis(), rank), batch = node.axis(options.batch_axis(), rank);
  if (!node.require(axis != batch, "a sequence axis other than its batch axis"))
    return;
  Shape order{batch, axis}, back;
  for (int64_t i : llvm::seq(rank))
    if (i != batch && i != axis)
      order.push_back(i);
  for (int64_t i : llvm::seq(rank))
    back.push_back(llvm::find(order, i) - order.begin());
  Value places = node.iota(shapeOf(input)[axis], elementOf(lengths));
  lengths = node.reshape(lengths, {shapeOf(input)[batch], 1});
  Value mirrored = node.sub(node.sub(lengths, node.like(lengths, 1)), places);
  Value indices = node.select(node.compare(Comparison::Less, places, lengths), mirrored, places);
  node.define(node.transpose(node.take(node.transpose(input, order), 1, indices, 1), back));
}

void importSparseToDense(Node &node) {
  // Its one option asks TensorFlow for checks that LiteRT does not make.
  node.options<schema::SparseToDenseOptions>();
  Shape shape = node.extents(1, "shape");
  Value indices = node.plainInput(0);
  if (!node.require(!shape.empty(), "a shape of rank 1 or more"))
    return;
  Extent count = product(shapeOf(indices)) / std::ssize(shape);
  Value base = node.broadcast(node.scalarInput(3), shape);
  indices = node.reshape(indices, {count, std::ssize(shape)});
  node.define(node.move<ScatterOp>(base, indices, node.broadcast(node.plainInput(2), count)));
}

void importMatrixDiag(Node &node) { node.define(withDiagonal(node, node.plainInput(0))); }

void importMatrixSetDiag(Node &node) {
  Value matrices = node.plainInput(0);
  node.define(withDiagonal(node, node.plainInput(1), matrices));
}

void importScatterNd(Node &node) {
  Value updates = node.input(1), base = node.zeros(node.extents(2, "shape"), elementOf(updates));
  node.define(node.move<ScatterOp>(base, node.plainInput(0), updates, /*accumulate=*/true));
}

void importDynamicUpdateSlice(Node &node) {
  Value update = node.reinterpret(node.input(1), elementOf(node.input(0)));
  node.define(node.move<UpdateSliceOp>(node.input(0), node.plainInput(2), update));
}

void importOneHot(Node &node) {
  int64_t last = rankOf(node.input(0));
  int64_t axis = node.axis(node.options<schema::OneHotOptions>().axis(), last + 1);
  Type type = node.outputType();
  auto scalar = [&](size_t i) { return node.reshape(node.reinterpret(node.input(i), type), {}); };
  Value marks = node.create<OneHotOp>(type, node.plainInput(0), scalar(2), scalar(3),
                                      node.extent(1, "depth"));
  Shape order = llvm::to_vector<6>(llvm::seq(last));
  order.insert(order.begin() + axis, last);
  node.define(node.move<TransposeOp>(marks, order));
}

using enum schema::Builtin;

} // namespace

ArrayRef<Entry> indexingOperators() {
  constexpr unsigned numbers = Float32 | Bytes | Int16 | Int32 | Int64;
  static constexpr Entry table[] = {
      {GATHER, importGather, 2, Any},
      {GATHER_ND, importGatherNd, 2, Any},
      {EMBEDDING_LOOKUP, importEmbeddingLookup, 2, Any | Complex, /*data=*/1},
      {SCATTER_ND, importScatterNd, 3, Any & ~(Float16 | Int16), /*data=*/1},
      {DYNAMIC_UPDATE_SLICE, importDynamicUpdateSlice, 3, Any | Complex},
      {ONE_HOT, importOneHot, 4, Any & ~(Float16 | Int16), /*data=*/2},
      {REVERSE_SEQUENCE, importReverseSequence, 2, numbers & ~Int8},
      {SPARSE_TO_DENSE, importSparseToDense, 4, numbers & ~Int16, /*data=*/2},
      {MATRIX_DIAG, importMatrixDiag, 1, numbers},
      {MATRIX_SET_DIAG, importMatrixSetDiag, 2, numbers},
  };
  return table;
}

} // namespace ingot::tflite
