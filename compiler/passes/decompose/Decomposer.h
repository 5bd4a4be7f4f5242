// What the decomposition of an operator is written with.
#pragma once

#include "dialect/ingot/IngotOps.h"
#include "dialect/prim/PrimBuilder.h"

#include "mlir/IR/IRMapping.h"

namespace ingot {

using Values = SmallVector<Value>;
using Exprs = SmallVector<Expr>;

/// A body's view of its operands: an element of each, found by the tensor.
class Elements {
public:
  Elements(ArrayRef<Value> tensors, ArrayRef<Expr> arguments)
      : tensors(tensors), arguments(arguments) {}

  Expr operator()(Value tensor) const {
    return arguments[llvm::find(tensors, tensor) - tensors.begin()];
  }
  Exprs operator()(ArrayRef<Value> some) const {
    return llvm::map_to_vector(some, [&](Value tensor) { return (*this)(tensor); });
  }

private:
  ArrayRef<Value> tensors;
  ArrayRef<Expr> arguments;
};

/// The tensors among `lists` that are not null, each once.
template <typename... Lists>
Values gather(const Lists &...lists) {
  Values tensors;
  auto add = [&](ArrayRef<Value> list) {
    for (Value tensor : list)
      if (tensor && !llvm::is_contained(tensors, tensor))
        tensors.push_back(tensor);
  };
  (add(lists), ...);
  return tensors;
}

/// An operator's own operands keep their declared types, which say how they are quantised.
/// Primitives work on their `stored` twins.
class Decomposer : public prim::PrimBuilder {
public:
  Decomposer(Operation *op, const OpBuilder &place, IRMapping &twins)
      : PrimBuilder(op->getLoc(), place), twins(twins) {}

  /// Null for an absent operand.
  Value stored(Value operand) const { return operand ? twins.lookupOrDefault(operand) : Value(); }
  /// The stored operands, joined along their first axis.
  Value stacked(ValueRange operands);

  /// Builds the primitives of a region's operators here. Takes and returns stored tensors.
  Values decomposeRegion(Region &region, ValueRange arguments);

  /// `tensor` with elements of type `element`, which holds the same values. Null stays null.
  Value as(Value tensor, Type element);
  /// `tensor` with a new axis of extent 1, which `after` axes follow.
  Value expand(Value tensor, int64_t after = 0);
  /// Moves `axes` to the end.
  Value withAxesLast(Value tensor, ArrayRef<int64_t> axes);
  /// A vector of f32, or a scalar if all the values are equal.
  Value floats(ArrayRef<double> values);

  /// As `map` and `mapMany`, for bodies with many or optional operands.
  Value compute(ArrayRef<Value> operands, Type element, function_ref<Expr(Elements)> body);
  Values computeMany(ArrayRef<Value> operands, TypeRange elements,
                     function_ref<Exprs(Elements)> body);

  /// `function` of the integers from 0 to before `count`, evaluated now.
  std::vector<int32_t> tabulate(int32_t count, function_ref<Expr(Expr)> function);

private:
  IRMapping &twins;
};

/// Each operator's decomposition: a function that takes a Decomposer and the op, and returns a
/// Value or Values in the results' storage types.
class Decompositions {
public:
  template <typename Result, typename Op>
  void add(Result (*function)(Decomposer &, Op)) {
    table[TypeID::get<Op>()] = [function](Decomposer &b, Operation *op) {
      return Values{function(b, cast<Op>(op))};
    };
  }

  Values apply(Decomposer &b, Operation *op) const {
    return table.at(op->getName().getTypeID())(b, op);
  }

private:
  DenseMap<TypeID, std::function<Values(Decomposer &, Operation *)>> table;
};

void addAxes(Decompositions &table);
void addBinary(Decompositions &table);
void addBits(Decompositions &table);
void addControl(Decompositions &table);
void addConvolutions(Decompositions &table);
void addDetect(Decompositions &table);
void addElementwise(Decompositions &table);
void addExtents(Decompositions &table);
void addFourier(Decompositions &table);
void addIndexing(Decompositions &table);
void addMovement(Decompositions &table);
void addProducts(Decompositions &table);
void addRecurrent(Decompositions &table);
void addReductions(Decompositions &table);
void addResize(Decompositions &table);
void addSoftmax(Decompositions &table);
void addTopK(Decompositions &table);
void addUnary(Decompositions &table);

} // namespace ingot
