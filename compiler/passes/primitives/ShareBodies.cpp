// Each step of an unrolled, quantised recurrence has its own scales. With those in a table rather
// than in the code, the steps get equal kernels, and equal kernels are one function.
#include "compiler/passes/primitives/Passes.h"
#include "dialect/prim/Access.h"
#include "dialect/prim/PrimBuilder.h"
#include "dialect/prim/Rewrite.h"

#include <map>

namespace ingot {
namespace {

/// Fewer copies of a kernel than this are not worth the loads.
constexpr size_t leastCopies = 3;

/// The bits of an operand that is an f32 or i32 constant.
std::optional<int32_t> bitsOf(Value value) {
  auto constant = value.getDefiningOp<arith::ConstantOp>();
  if (!constant || value.getType().getIntOrFloatBitWidth() != 32)
    return std::nullopt;
  if (auto real = dyn_cast<FloatAttr>(constant.getValue()))
    return std::bit_cast<int32_t>(real.getValue().convertToFloat());
  return static_cast<int32_t>(cast<IntegerAttr>(constant.getValue()).getInt());
}

/// A computation's kernel, but for the values of its constants and tables.
struct Outline {
  std::vector<int64_t> key;
  /// The uses of those constants, in order.
  SmallVector<OpOperand *> constants;

  explicit Outline(prim::Computation op) {
    addKind(op);
    for (Value operand : op->getOperands()) {
      add(operand.getType().getAsOpaquePointer());
      for (Shape strides = prim::resolve(operand).layout.offset.strides; Extent stride : strides)
        key.push_back(stride.stored());
    }
    DenseMap<Value, int64_t> numbers;
    for (Value argument : op.body().getArguments())
      numbers.try_emplace(argument, numbers.size());
    for (Operation &inner : op.body()) {
      if (inner.getNumResults() == 1 && bitsOf(inner.getResult(0)))
        continue;
      addKind(&inner);
      for (OpOperand &use : inner.getOpOperands()) {
        key.push_back(numbers.lookup_or(use.get(), -1));
        if (key.back() == -1)
          constants.push_back(&use);
      }
      for (Value result : inner.getResults())
        numbers.try_emplace(result, numbers.size());
    }
  }

private:
  void add(const void *unique) { key.push_back(reinterpret_cast<intptr_t>(unique)); }

  void addKind(Operation *op) {
    add(op->getName().getAsOpaquePointer());
    if (!isa<prim::LookupOp>(op))
      add(op->getAttrDictionary().getAsOpaquePointer());
    for (Type type : op->getResultTypes())
      add(type.getAsOpaquePointer());
  }
};

void moveDifferencesToTables(ArrayRef<SmallVector<OpOperand *>> copies) {
  // Constants that are equal within every copy share an entry.
  std::map<std::vector<int32_t>, size_t> entries;
  std::vector<std::vector<int32_t>> tables(copies.size());
  SmallVector<std::pair<size_t, size_t>> entryOfUse;
  for (size_t use = 0; use < copies.front().size(); ++use) {
    std::vector<int32_t> values;
    for (ArrayRef<OpOperand *> copy : copies)
      values.push_back(bitsOf(copy[use]->get()).value());
    if (llvm::all_equal(values))
      continue;
    auto [entry, isNew] = entries.try_emplace(values, entries.size());
    entryOfUse.emplace_back(use, entry->second);
    if (isNew)
      for (auto [table, value] : llvm::zip_equal(tables, values))
        table.push_back(value);
  }
  for (auto [copy, table] : llvm::zip_equal(copies, tables)) {
    for (auto [use, entry] : entryOfUse) {
      prim::PrimBuilder builder(copy[use]->getOwner());
      Value index = arith::ConstantOp::create(
          builder, builder.getI32IntegerAttr(static_cast<int32_t>(entry)));
      Expr bits = builder.lookup<int32_t>({builder, index}, table);
      copy[use]->set((copy[use]->get().getType().isF32() ? bitcast(bits) : bits).value());
    }
  }
}

} // namespace

void shareBodies(func::FuncOp model) {
  std::map<std::vector<int64_t>, SmallVector<SmallVector<OpOperand *>>> groups;
  model.walk([&](prim::Computation op) {
    Outline outline(op);
    groups[outline.key].push_back(outline.constants);
  });
  for (const auto &[key, copies] : groups)
    if (copies.size() >= leastCopies)
      moveDifferencesToTables(copies);
  prim::eraseDeadOps(model);
}

} // namespace ingot
