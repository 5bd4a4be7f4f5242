#include "codegen/plan/Overlap.h"

#include "codegen/plan/Interface.h"
#include "dialect/prim/PrimOps.h"

namespace ingot::plan {

/// How many rows may be under way at once. A copy takes a whole run of them.
static int64_t rowsInFlight(const Launch &launch) {
  auto op = dyn_cast_if_present<prim::Computation>(launch.op);
  if (launch.inputs.size() != 1 ||
      (op && (op.getNumSources() || !op.body().without_terminator().empty())))
    return orderedRows;
  prim::Layout from = launch.inputs[0].layout, to = launch.outputs[0].layout;
  int64_t width = to.shape.back();
  prim::coalesce({&from, &to}, 0, to.rank());
  return greater(orderedRows, to.shape.back() / width);
}

std::optional<int64_t> leadOver(const Launch &launch, const Buffer *operand) {
  const Reference &output = launch.outputs.front();
  ShapeRef shape = output.layout.shape;
  if (launch.isOpen() || !launch.isAligned() || isa_and_present<prim::GatherOp>(launch.op) ||
      launch.outputs.size() != 1 || shape.size() < 2 || shape.back() == 1 ||
      !output.loopStrides.empty() || output.layout != prim::Layout::dense(shape))
    return std::nullopt;
  // A GEMM takes the rows with equal weights together.
  if (isa_and_present<prim::PackedContractOp>(launch.op))
    for (int64_t axis : llvm::seq(std::ssize(shape) - 1))
      if (launch.inputs[1].layout.variesAlong(axis))
        return std::nullopt;

  int64_t rows = product(shape.drop_back()), ahead = rowsInFlight(launch), lead = 0;
  for (const Reference &input : launch.inputs) {
    if (input.buffer != operand)
      continue;
    if (!input.loopStrides.empty())
      return std::nullopt;
    Shape oneRow = input.layout.shape;
    std::fill_n(oneRow.begin(), shape.size() - 1, 1);
    int64_t lowest = input.layout.offset.range(oneRow).min;
    for (int64_t row = 0; row < rows; ++row) {
      int64_t read = lowest;
      for (int64_t axis = std::ssize(shape) - 1, left = row; axis-- > 0; left /= shape[axis])
        read += left % shape[axis] * input.layout.stride(axis);
      int64_t written = std::min(row + ahead, rows) * shape.back();
      lead = std::max(lead, written * byteWidth(output.buffer->element) -
                                std::max<int64_t>(read, 0) * byteWidth(operand->element));
    }
  }
  return roundUp(lead, bufferAlignment);
}

} // namespace ingot::plan
