// Builds a model's function `@main` and its signature.
#pragma once

#include "compiler/import/common/ImportOptions.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"

namespace ingot {

/// Gives empty names a stem, and repeated ones a number.
std::vector<std::string> makeUnique(std::vector<std::string> names, StringRef stem);

class ModelBuilder {
public:
  ModelBuilder(MLIRContext &context, const ImportOptions &options);

  Block &body() { return function.front(); }

  /// The input's type for a shape, or null after a diagnostic at the location.
  using TypeFor = function_ref<RankedTensorType(ShapeRef, Location)>;
  /// An argument, or a constant if the options give the input a value. Null after a diagnostic.
  /// A `stored` shape that is empty may be of unknown rank.
  Value addInput(StringRef name, ShapeRef stored, TypeFor typeFor);
  void addOutput(StringRef name, Value value);
  /// Gives the last argument or output the type whose bits it holds: see signature::declaredType.
  void declareInput(Type element);
  void declareOutput(Type element);
  /// Shows a tensor that `source` computes, unless it is constant or no output could hold it. Call
  /// after the last `addOutput`.
  void addTap(StringRef name, StringRef source, Value value);
  /// Describes the next argument after the inputs. States are added after all outputs.
  void addState(StringRef name, Value next, ElementsAttr initial);

  /// Returns the results, and drops the operators that they do not need.
  OwningOpRef<ModuleOp> finish();

private:
  const ImportOptions &options;
  OwningOpRef<ModuleOp> module;
  func::FuncOp function;
  SmallVector<Value> results;
  /// The values that depend on an argument, once a tap has asked.
  DenseSet<Value> variable;
  SmallVector<DictionaryAttr> argumentAttrs, resultAttrs;
};

} // namespace ingot
