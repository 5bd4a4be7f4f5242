#include "codegen/gpu/Grouping.h"

#include "codegen/gpu/Rounds.h"
#include "codegen/gpu/Schedule.h"
#include "codegen/plan/Parts.h"

namespace ingot::gpu {
namespace {

using plan::Cut;
using plan::Launch;
using plan::Parts;
using plan::Reference;
using plan::Repeat;
using plan::Step;

/// Longer kernels are slow to build. Every device takes 128 pointers as arguments.
constexpr int64_t mostSharedSteps = 32, mostSharedPorts = 96;
/// PoCL's time to build a kernel, and the kernel's size, grow steeply with the number of loops that
/// have a condition and hold barriers.
constexpr int64_t mostSharedConditions = 1;

/// What it takes to run some steps in one kernel.
struct Demand {
  int64_t steps = 0, ports = 0, conditions = 0, largestWork = 0;

  void add(const Step &step) {
    if (const auto *repeat = std::get_if<Repeat>(&step)) {
      conditions += repeat->condition ? 1 : 0;
      largestWork = repeat->isParallel ? INT64_MAX : largestWork;
      return (void)llvm::for_each(repeat->body, [&](const Step &inner) { add(inner); });
    }
    const auto &launch = std::get<Launch>(step);
    ++steps;
    largestWork = std::max(largestWork, launch.work());
    for (const auto &tensor : llvm::concat<const Reference>(launch.inputs, launch.outputs))
      ports += tensor.buffer->space >= plan::Space::Input ? 1 : 0;
  }

  bool fitsOneKernel() const { return steps <= mostSharedSteps && ports <= mostSharedPorts; }
};

//===-- Times, in microseconds on a large GPU --===//

/// The host takes longer to enqueue a launch than the device takes to start it, but does so
/// meanwhile.
constexpr double enqueueTime = 4.2, launchTime = 2.5, stepTime = 0.5;

/// The bytes that have to move, in whole sectors.
int64_t traffic(const Launch &launch) {
  constexpr int64_t sectorBytes = 32;
  int64_t total = 0;
  for (const Reference &tensor : llvm::concat<const Reference>(launch.inputs, launch.outputs)) {
    const prim::Layout &layout = tensor.layout;
    int64_t width = byteWidth(tensor.buffer->element), runs = 1, runBytes = width;
    for (auto [extent, stride] : llvm::zip_equal(layout.shape, layout.offset.strides))
      if (stride != 0)
        (stride == 1 ? runBytes : runs) *= extent;
    IntRange reach = layout.offset.range(layout.shape);
    total += std::min(runs * roundUp(runBytes, sectorBytes), (reach.max - reach.min + 1) * width);
  }
  return total;
}

/// For a compute unit that has enough work-groups to hide its waits.
double busyTime(const Launch &launch) { return launch.work() / 60e3 + traffic(launch) / 60e3; }

double timeAlone(const Launch &launch) {
  return std::max(enqueueTime, launchTime + stepTime + busyTime(launch) / deviceUnits);
}

/// A work-group by itself waits for its reads, and most of all in a product of several rows, whose
/// items read far apart: the more so if they cannot read whole runs of columns.
double timeInOneGroup(const Launch &launch) {
  double rate = 50e3;
  if (isa_and_present<prim::ContractOp>(launch.op)) {
    const prim::Layout &weights = launch.inputs[1].layout;
    int64_t rows = 1, columns = 1;
    for (auto [axis, extent] : llvm::enumerate(launch.outputs.front().layout.shape)) {
      if (weights.stride(axis) == 0)
        rows *= extent;
      else
        columns = extent;
    }
    if (rows > 1)
      rate = columns % widestRun == 0 ? 25e3 : 6e3;
  }
  return stepTime + launch.work() / rate + traffic(launch) / 60e3;
}

double timeOfFirstStep(const Parts &run) {
  constexpr int64_t groupsOnAUnit = 3;
  int64_t turns = ceilDiv(run.count(), deviceUnits);
  return std::max(timeInOneGroup(run.front()) * ceilDiv(turns, groupsOnAUnit),
                  stepTime + busyTime(run.front()) * turns);
}

//===-- The search --===//

/// One axis in equal parts, perhaps after another in single entries.
SmallVector<SmallVector<Cut, 2>> waysToCut(ArrayRef<int64_t> shape) {
  constexpr int64_t leastParts = 8, mostParts = 8 * deviceUnits;
  SmallVector<SmallVector<Cut, 2>> ways;
  for (int64_t axis = 0; axis < std::ssize(shape); ++axis) {
    for (int64_t parts = 2; parts <= std::min(shape[axis], mostParts); ++parts) {
      if (shape[axis] % parts != 0)
        continue;
      if (parts >= leastParts)
        ways.push_back({{axis, parts}});
      for (int64_t whole = 0; whole < std::ssize(shape); ++whole)
        if (int64_t count = shape[whole] * parts;
            whole != axis && shape[whole] > 1 && count >= leastParts && count <= mostParts)
          ways.push_back({{whole, shape[whole]}, {whole < axis ? axis + 2 : axis, parts}});
    }
  }
  return ways;
}

/// The fastest way found to run the first so many steps.
struct Prefix {
  double time = 0;
  /// Its last launch takes this many steps, and cuts them so.
  size_t steps = 1;
  SmallVector<Cut, 2> cuts;
};

class Grouper {
public:
  explicit Grouper(plan::Plan &plan) : plan(plan) {}

  /// Returns the time of the result. The steps are inside `depth` loops.
  double group(std::vector<Step> &steps, size_t depth) {
    std::vector<Prefix> best(1);
    // The fastest way that ends with small steps in one work-group, which the next may join.
    Prefix stretch{INFINITY, 0, {}};
    for (size_t at = 0; at < steps.size(); ++at) {
      bool isSmall = stepsForOneGroup(steps[at]) != 0;
      const auto *launch = std::get_if<Launch>(&steps[at]);
      double joined = stretch.time + (launch ? timeInOneGroup(*launch) : 0);
      double alone = launch    ? timeAlone(*launch)
                     : isSmall ? enqueueTime
                               : groupLoop(steps, at, depth);
      Prefix next{best.back().time + alone, 1, {}};
      if (isSmall && joined < next.time)
        next = {joined, stretch.steps + 1, {}};
      stretch = isSmall ? next : Prefix{INFINITY, 0, {}};
      if (launch)
        tryCuts(ArrayRef(steps).take_front(at + 1), best, depth, next);
      best.push_back(next);
    }
    std::vector<Step> grouped;
    for (size_t end = steps.size(); end > 0; end -= best[end].steps) {
      auto run = llvm::reverse(MutableArrayRef(steps).take_front(end).take_back(best[end].steps));
      if (best[end].cuts.empty()) {
        llvm::move(run, std::back_inserter(grouped));
        continue;
      }
      Parts parts = Parts::of(std::get<Launch>(steps[end - 1]), best[end].cuts, depth).value();
      for (const Step &step : llvm::drop_begin(run))
        parts.prepend(std::get<Launch>(step));
      grouped.push_back(parts.loops());
    }
    steps.assign(std::make_move_iterator(grouped.rbegin()),
                 std::make_move_iterator(grouped.rend()));
    return best.back().time;
  }

private:
  /// Improves `best` by ending `steps` with a run that is cut into parts.
  static void tryCuts(ArrayRef<Step> steps, ArrayRef<Prefix> before, size_t depth, Prefix &best) {
    constexpr size_t longestRun = 12;
    const auto &last = std::get<Launch>(steps.back());
    SmallVector<const Launch *> launches;
    Demand demand;
    for (const Step &step : llvm::reverse(steps.take_back(longestRun))) {
      demand.add(step);
      if (!std::holds_alternative<Launch>(step) || !demand.fitsOneKernel())
        break;
      launches.push_back(&std::get<Launch>(step));
    }
    // Small steps take as long in a part as they do whole, so a run needs a large one.
    auto isLarge = [](const Launch *launch) { return launch->work() > mostSharedWork; };
    size_t shortest = llvm::find_if(launches, isLarge) - launches.begin() + 1;
    if (shortest > launches.size())
      return;

    for (const auto &cuts : waysToCut(last.outputs.front().layout.shape)) {
      std::optional<Parts> run = Parts::of(last, cuts, depth);
      double time = launchTime;
      for (size_t count = 1; run && count <= launches.size(); ++count) {
        const Launch &launch = *launches[count - 1];
        if ((count > 1 && !run->prepend(launch)) || timeOfFirstStep(*run) > 2 * timeAlone(launch))
          break;
        time += timeOfFirstStep(*run);
        double total = before[steps.size() - count].time + std::max(time, enqueueTime);
        if (count > 1 && count >= shortest && total < best.time)
          best = {total, count, cuts};
      }
    }
  }

  /// Groups the body of `steps[at]`, perhaps for two rounds at a time. Returns its time.
  double groupLoop(std::vector<Step> &steps, size_t at, size_t depth) {
    constexpr int64_t leastRounds = 4;
    auto &loop = std::get<Repeat>(steps[at]);
    std::vector<Step> pair;
    if (loop.count >= leastRounds &&
        llvm::all_of(loop.body, [](Step &step) { return std::holds_alternative<Launch>(step); }))
      pair = twoRounds(plan, loop.body, depth);
    std::vector<Step> lastRound;
    if (!pair.empty() && loop.count % 2 != 0)
      lastRound = oneRound(loop.body, depth, loop.count - 1);
    double time = group(loop.body, depth + 1);
    double pairTime = pair.empty() ? INFINITY : group(pair, depth + 1);
    if (pairTime + stepTime > 2 * time)
      return loop.count * time;

    loop = {loop.count / 2, std::move(pair), std::nullopt};
    double total = loop.count * pairTime;
    steps.insert(steps.begin() + at + 1, lastRound.begin(), lastRound.end());
    return total;
  }

  plan::Plan &plan;
};

} // namespace

size_t stepsForOneGroup(ArrayRef<Step> steps) {
  Demand demand;
  return steps
      .take_while([&](const Step &step) {
        int64_t conditions = demand.conditions;
        demand.add(step);
        if (conditions >= mostSharedConditions && demand.conditions > conditions)
          return false;
        return demand.fitsOneKernel() && demand.largestWork <= mostSharedWork;
      })
      .size();
}

void groupIntoParts(plan::Plan &plan) { Grouper(plan).group(plan.steps, 0); }

} // namespace ingot::gpu
