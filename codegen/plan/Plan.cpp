#include "codegen/plan/Plan.h"

#include "llvm/Support/xxhash.h"

namespace ingot::plan {

bool Launch::isOpen() const {
  return llvm::any_of(llvm::concat<const Reference>(inputs, outputs), [](const Reference &tensor) {
    return tensor.layout.isOpen() || tensor.loopStrides.isOpen();
  });
}

Extent Launch::operations() const {
  Extent elements = product(outputs.front().layout.shape);
  auto computation = dyn_cast_if_present<prim::Computation>(op);
  if (isa_and_present<prim::ScatterOp>(op))
    return 2 * product(inputs.back().layout.shape);
  // Each key is compared once, and those that are kept go through a heap.
  if (isa_and_present<prim::SortOp>(op))
    return 16 * (product(inputs.back().layout.shape) + 64 * elements);
  if (isa_and_present<prim::BlockContractOp, prim::PackedBlockContractOp>(op))
    return elements * inputs.front().layout.shape.back();
  if (isa_and_present<prim::AttentionOp>(op))
    return (elements + product(inputs[0].layout.shape)) * inputs[1].layout.shape.end()[-2];
  if (!computation)
    return elements + (inputs.empty() ? Extent(0) : product(inputs.back().layout.shape));
  bool reduces = computation.getNumSources() != 0 && !isa<prim::GatherOp>(op);
  return elements * std::ssize(computation.body().getOperations()) +
         (reduces ? product(inputs.front().layout.shape) : Extent(0));
}

int64_t Repeat::work() const {
  double iteration = 0;
  for (const Command &command : body)
    iteration +=
        static_cast<double>(std::visit([](const auto &inner) { return inner.work(); }, command));
  return static_cast<int64_t>(std::min(iteration * static_cast<double>(count.typical()), 0x1p62));
}

static uint64_t keyOf(ArrayRef<char> bytes) {
  // DenseMap keeps the two highest keys for itself.
  return llvm::xxh3_64bits(llvm::arrayRefFromStringRef({bytes.data(), bytes.size()})) >> 1;
}

Weights::Weights(std::vector<char> bytes, ArrayRef<int64_t> sizes)
    : all(std::move(bytes)), allSizes(sizes) {
  int64_t start = 0;
  for (int64_t size : sizes) {
    offsetsByHash.try_emplace(
        keyOf(ArrayRef(all).drop_front(std::min(start, std::ssize(all))).take_front(size)), start);
    start = roundUp(start + size, bufferAlignment);
  }
}

int64_t Weights::add(ArrayRef<char> bytes) {
  int64_t end = roundUp(std::ssize(all), bufferAlignment);
  auto [known, isNew] = offsetsByHash.try_emplace(keyOf(bytes), end);
  if (!isNew && ArrayRef(all).drop_front(known->second).take_front(bytes.size()) == bytes)
    return known->second;
  all.resize(end);
  llvm::append_range(all, bytes);
  allSizes.push_back(std::ssize(bytes));
  return end;
}

} // namespace ingot::plan
