// Lanes run along the last axis of the depth. Several results are summed side by side, and their
// lanes are combined together, into one vector for the body.
#include "codegen/cpu/kernels/Generators.h"
#include "codegen/cpu/kernels/Shuffles.h"

namespace ingot::cpu {
namespace {

/// An accumulator for each of `count` results from `point`.
Exprs sumRows(KernelBuilder &builder, const Problem &problem, const Point &point, int64_t count,
              int64_t lanes) {
  Extent length = problem.depth.back();
  int64_t axis = problem.rank() + std::ssize(problem.depth) - 1;
  int64_t chains = std::max<int64_t>(
      std::min(length.typical() / lanes / 2, problem.isStream ? 1 : 4 / count), 1);
  Extent tail = length % (chains * lanes);
  auto addRun = [&](const Point &run, Exprs outer) {
    auto addVectors = [&](const Index &first, int64_t elements, Exprs sums) {
      for (int64_t i = 0; i < count * ceilDiv(elements, lanes); ++i) {
        int64_t skipped = i / count * lanes;
        Point at = joined(joined(advanced(point, i % count), run), first + skipped);
        Lanes vector{axis, std::min(lanes, elements - skipped), lanes};
        Exprs terms = problem.loadFactors(builder, at, vector);
        terms[0] = builder.load(problem.factors[0], at, vector, {}, problem.neutralElement());
        sums[i] = problem.accumulate(sums[i], terms);
      }
      return sums;
    };
    outer = builder.loop(0, length - tail, chains * lanes, std::move(outer),
                         [&](const Index &first, Exprs sums) {
                           return addVectors(first, chains * lanes, std::move(sums));
                         });
    if (!tail.isOpen())
      return addVectors(length - tail, tail, std::move(outer));
    return builder.loop(length - tail, length, lanes, std::move(outer),
                        [&](const Index &first, Exprs sums) {
                          return addVectors(first.limitedTo(length), lanes, std::move(sums));
                        });
  };
  Exprs sums = builder.loopNest(ShapeRef(problem.depth).drop_back(),
                                Exprs(chains * count, problem.identity(builder, lanes)), addRun);
  for (int64_t i = count; i < std::ssize(sums); ++i)
    sums[i % count] = combine(problem.combiner(), sums[i % count], sums[i]);
  sums.truncate(count);
  return sums;
}

void computeRows(KernelBuilder &builder, const Problem &problem, const Point &point, int64_t count,
                 int64_t lanes) {
  Exprs sums = sumRows(builder, problem, point, count, lanes);
  Lanes results = count == 1 ? Lanes() : Lanes{problem.rank() - 1, count, lanes};
  Expr total =
      count == 1 && !(problem.isStream && sums[0].isFloat())
          ? builder.wrap(kernel::AcrossOp::create(builder, problem.combiner(), sums[0].value()))
          : combineEach(problem.combiner(), sums);
  total = count == 1 ? builder.lane(total, 0) : total;
  problem.finish(builder, point, results,
                 problem.init ? problem.start(builder, point, results) + total : total);
}

} // namespace

bool suitsRows(const Problem &problem, const Target &target) {
  if (target.lanes == 1)
    return false;
  auto all = [&](auto test) { return llvm::all_of(problem.factors, test); };
  bool channelsAreDense = all([&](const Tensor &factor) {
    return llvm::is_contained({-1, 0, 1}, factor.layout.stride(problem.rank() - 1));
  });
  bool depthIsDense = all([](const Tensor &factor) {
    return factor.layout.guards.empty() && factor.layout.offset.strides.back() == 1;
  });
  // Even a short run takes one load, where channels that lie apart take one for each lane.
  if (!channelsAreDense)
    return depthIsDense && problem.depth.back().typical() * 4 >= std::max<int64_t>(target.lanes, 8);
  return depthIsDense && problem.depth.back().typical() * 2 >= target.lanes &&
         problem.shape.back().typical() * 2 < target.lanes;
}

Generated generateRows(KernelBuilder &builder, Problem &problem, const Target &target) {
  preferLongLastAxis(problem, target.lanes / 2, target);
  Extent extent = problem.shape.back();
  int64_t size = problem.accumulatorType().isInteger(64) ? 1 : target.lanes;
  Shape tasks = joined(ShapeRef(problem.shape).drop_back(), ceilDiv(extent, size));
  return {"rows", forEachTask(builder, tasks, [&](Point task) {
            Index number = task.pop_back_val();
            builder.tile(
                number, extent, size,
                [&](const Index &first, int64_t count) {
                  computeRows(builder, problem, joined(task, first), count, target.lanes);
                },
                1);
          })};
}

} // namespace ingot::cpu
