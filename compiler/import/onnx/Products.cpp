// Matrix products.
#include "compiler/import/onnx/Emulation.h"
#include "compiler/import/onnx/Function.h"
#include "compiler/import/onnx/Operators.h"
#include "compiler/import/onnx/Quantization.h"

namespace ingot::onnx {
namespace {

/// The dialect's products take no plain integers.
Value multiplyIntegers(Node &node, Value lhs, Value rhs) {
  if (!node.require(node.agree(shapeOf(lhs).back(), shapeOf(rhs).end()[-2]),
                    "matrices of one depth"))
    return {};
  Shape rows(shapeOf(rhs));
  rows.insert(rows.end() - 2, 1);
  Value columns = node.reshape(lhs, joined(shapeOf(lhs), 1));
  Value terms = node.mul(columns, node.reshape(rhs, rows));
  if (node.failed())
    return {};
  return node.create<ReduceOp>(elementOf(lhs), Reduction::Sum, terms, rankOf(terms) - 2);
}

Value multiplyMatrices(Node &node, Value lhs, Value rhs, Value bias, Type result) {
  if (node.failed())
    return {};
  if (rankOf(rhs) == 2 && !isPlainInteger(lhs))
    return node.create<FullyConnectedOp>(result, lhs, node.transpose(rhs, {1, 0}), bias);
  Value sums = isPlainInteger(lhs) ? multiplyIntegers(node, lhs, rhs)
                                   : node.create<BatchMatMulOp>(result, lhs, rhs);
  return bias ? node.add(sums, bias) : sums;
}

Value scaled(Node &node, Value tensor, float factor) {
  if (factor == 1 || node.failed())
    return tensor;
  node.require(isFloat(tensor) || factor == std::round(factor), "whole factors for integers");
  return node.mul(
      tensor, node.scalar(factor, isFloat(tensor) ? node.builder.getF32Type() : elementOf(tensor)));
}

/// Exchanges the last two axes if the attribute `flag` says so.
Binding transposedIf(Node &node, const Binding &matrices, StringRef flag) {
  if (!node.flag(flag))
    return matrices;
  auto exchange = [&](Value tensor) {
    return tensor && rankOf(tensor) > 1 ? node.moveAxis(tensor, -1, -2) : tensor;
  };
  Binding result = exchange(matrices.tensor);
  if (const std::optional<Quantized> &source = matrices.source)
    result.source = {exchange(source->stored), exchange(source->scale), exchange(source->zero)};
  return result;
}

/// `addend` becomes the product's bias if it has just an entry for each column.
Value gemm(Node &node, Binding lhs, Binding rhs, Value addend) {
  lhs = transposedIf(node, lhs, "transA");
  rhs = transposedIf(node, rhs, "transB");
  if (node.failed() || !node.require(rankOf(rhs.tensor) == 2, "a matrix as its second input"))
    return {};
  float alpha = node.floatAttr("alpha", 1), beta = node.floatAttr("beta", 1);
  addend = addend && beta != 0 ? scaled(node, addend, beta) : Value();
  Extent columns = shapeOf(rhs.tensor)[1];
  if (addend && alpha == 1 && rankOf(addend) > 0 && shapeOf(addend).back() == columns &&
      product(shapeOf(addend)) == columns)
    return matrixProduct(node)(node, lhs, rhs, node.reshape(addend, columns));
  Value result = scaled(node, matrixProduct(node)(node, lhs, rhs), alpha);
  return addend && result ? node.add(result, node.broadcast(addend, shapeOf(result))) : result;
}

void importGemm(Node &node) {
  node.define(gemm(node, node.binding(0), node.binding(1), node.input(2)));
}

void importFusedGemm(Node &node) {
  Function function = Function::named(node, node.stringAttr("activation"));
  node.ignore({"activation_alpha", "activation_beta", "activation_gamma"});
  function.readParameters(node, "activation_");
  node.define(function({node, gemm(node, node.binding(0), node.binding(1), node.input(2))}));
}

void importQGemm(Node &node) {
  Binding lhs = dequantizeInputs(node, 0);
  Binding rhs = dequantizeInputs(node, 3, node.flag("transB") ? 0 : 1);
  if (node.failed())
    return;
  Value bias = node.input(6);
  if (bias) {
    Value scales = node.reshape(rhs.source->scale, product(shapeOf(rhs.source->scale)));
    Value unit = scaled(node, node.mul(lhs.source->scale, scales), node.floatAttr("alpha", 1));
    bias = node.mul(node.cast(bias, node.builder.getF32Type()), unit);
  }
  Value result = gemm(node, lhs, rhs, bias);
  return node.input(7) ? defineQuantized(node, result, 7, node.input()) : node.define(result);
}

void importMatMul(Node &node) {
  node.define(matrixProduct(node)(node, node.binding(0), node.binding(1)));
}

void importFusedMatMul(Node &node) {
  auto read = [&](size_t i, StringRef batchFlag, StringRef flag) {
    Value matrices = node.flag(batchFlag) ? node.moveAxis(node.input(i), 0, -2) : node.input(i);
    return transposedIf(node, matrices, flag);
  };
  Binding lhs = read(0, "transBatchA", "transA"), rhs = read(1, "transBatchB", "transB");
  node.define(scaled(node, matrixProduct(node)(node, lhs, rhs), node.floatAttr("alpha", 1)));
}

void importMatMulInteger(Node &node) {
  Quantized lhs = readQuantized(node, 0, noInput, 2, -2), rhs = readQuantized(node, 1, noInput, 3);
  node.define(matrixProduct(node).sums(node, lhs, rhs));
}

void importMatMulInteger16(Node &node) {
  auto widened = [&](size_t i) { return Value(operand(node, i).widened()); };
  Array sums(node, matrixProduct(node)(node, widened(0), widened(1)));
  bool isUnsigned =
      node.formatOf(0).kind == Format::Unsigned && node.formatOf(1).kind == Format::Unsigned;
  const Format &format = Format::named(isUnsigned ? "uint32" : "int32");
  node.defineAsIs({convert(sums, format), &format});
}

void importQLinearMatMul(Node &node) {
  Quantized lhs = readQuantized(node, 0, 1, 2, -2), rhs = readQuantized(node, 3, 4, 5);
  defineQuantized(node, matrixProduct(node).reals(node, lhs, rhs), 6, node.input());
}

void defineReals(Node &node, const Quantized &lhs, const Quantized &rhs, Value bias) {
  Value result = matrixProduct(node).reals(node, lhs, rhs);
  node.define(bias ? node.add(result, bias) : result);
}

void importDynamicQuantizeMatMul(Node &node) {
  Quantized lhs = quantizeDynamically(node, node.input());
  defineReals(node, lhs, readQuantized(node, 1, 2, 3), node.input(4));
}

void importMatMulIntegerToFloat(Node &node) {
  if (!node.require(elementOf(node.input(2)).isF32(), "scales of float"))
    return;
  Quantized lhs = readQuantized(node, 0, 2, 4);
  defineReals(node, lhs, readQuantized(node, 1, 3, 5), node.input(6));
}

} // namespace

Product matrixProduct(Node &node) {
  // A vector is a row on the left and a column on the right, and the result lacks that axis.
  auto apply = [&node](Value lhs, Value rhs, Value bias, Type element) -> Value {
    if (node.failed() || !node.require(rankOf(lhs) > 0 && rankOf(rhs) > 0, "vectors or matrices"))
      return {};
    bool isRow = rankOf(lhs) == 1, isColumn = rankOf(rhs) == 1;
    lhs = isRow ? node.reshape(lhs, joined(1, shapeOf(lhs))) : lhs;
    rhs = isColumn ? node.reshape(rhs, joined(shapeOf(rhs), 1)) : rhs;
    Value result = multiplyMatrices(node, lhs, rhs, bias, element);
    if (node.failed())
      return {};
    Shape shape(shapeOf(result));
    shape.erase(shape.end() - 1 - isRow, shape.end() - !isColumn);
    return node.reshape(result, shape);
  };
  return {apply, std::nullopt};
}

ArrayRef<Entry> productOperators() {
  static constexpr Entry entries[] = {
      {"Gemm", importGemm, 2},
      {"MatMul", importMatMul, 2},
      {"MatMulInteger", importMatMulInteger, 2},
      {"QLinearMatMul", importQLinearMatMul, 8},
      {"com.microsoft.DynamicQuantizeMatMul", importDynamicQuantizeMatMul, 3},
      {"com.microsoft.FusedGemm", importFusedGemm, 2},
      {"com.microsoft.FusedMatMul", importFusedMatMul, 2},
      {"com.microsoft.MatMulInteger16", importMatMulInteger16, 2},
      {"com.microsoft.MatMulIntegerToFloat", importMatMulIntegerToFloat, 4},
      {"com.microsoft.QGemm", importQGemm, 2},
      {"com.microsoft.TransposeMatMul", importFusedMatMul, 2},
  };
  return entries;
}

} // namespace ingot::onnx
