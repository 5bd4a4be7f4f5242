#include "codegen/gpu/Grouping.h"

#include "codegen/gpu/Schedule.h"
#include "codegen/gpu/Unrolling.h"
#include "codegen/plan/Parts.h"

namespace ingot::gpu {
namespace {

using plan::Command;
using plan::Cut;
using plan::Launch;
using plan::Parts;
using plan::Reference;
using plan::Repeat;

/// Longer kernels are slow to build. Every device takes 128 pointers as arguments.
constexpr int64_t mostSharedCommands = 32, mostSharedPorts = 96;
/// PoCL's time to build a kernel, and the kernel's size, grow steeply with the number of loops that
/// have a condition and hold barriers.
constexpr int64_t mostSharedConditions = 1;

/// What it takes to run some commands in one kernel.
struct Demand {
  int64_t commands = 0, ports = 0, conditions = 0, largestWork = 0;

  void add(const Command &command) {
    if (const auto *repeat = std::get_if<Repeat>(&command)) {
      conditions += repeat->condition ? 1 : 0;
      largestWork = repeat->isParallel ? INT64_MAX : largestWork;
      return (void)llvm::for_each(repeat->body, [&](const Command &inner) { add(inner); });
    }
    const auto &launch = std::get<Launch>(command);
    ++commands;
    largestWork = std::max(largestWork, launch.operations().greatest());
    for (const auto &tensor : llvm::concat<const Reference>(launch.inputs, launch.outputs))
      ports += tensor.buffer->space >= plan::Space::Input ? 1 : 0;
  }

  bool fitsOneKernel() const { return commands <= mostSharedCommands && ports <= mostSharedPorts; }
};

//===-- Times, in microseconds --===//

/// The bytes that have to move, in whole sectors.
int64_t traffic(const Launch &launch, const GpuProfile &gpu) {
  int64_t total = 0;
  for (const Reference &tensor : llvm::concat<const Reference>(launch.inputs, launch.outputs)) {
    const prim::Layout &layout = tensor.layout;
    int64_t width = byteWidth(tensor.buffer->element), runs = 1, runBytes = width;
    for (auto [extent, stride] :
         llvm::zip_equal(typicalOf(layout.shape), typicalOf(layout.offset.strides)))
      if (stride != 0)
        (stride == 1 ? runBytes : runs) *= extent;
    ExtentRange reach = layout.offset.range(layout.shape);
    total += std::min(runs * roundUp(runBytes, gpu.sectorBytes),
                      (reach.max - reach.min + 1).typical() * width);
  }
  return total;
}

/// For a compute unit that has enough work-groups to hide its waits.
double busyTime(const Launch &launch, const GpuProfile &gpu) {
  return launch.work() / gpu.operationRate + traffic(launch, gpu) / gpu.byteRate;
}

double timeAlone(const Launch &launch, const GpuProfile &gpu) {
  // Only a launch of its own uses the matrix units.
  constexpr double matrixGain = 6;
  double busy = busyTime(launch, gpu);
  if (suitsMatrixUnits(launch.op, gpu) &&
      !launch.inputs[0].layout.variesAlong(launch.outputs[0].layout.rank() - 1))
    busy -= (1 - 1 / matrixGain) * launch.work() / gpu.operationRate;
  return std::max(gpu.enqueueTime, gpu.launchTime + gpu.barrierTime + busy / gpu.units);
}

/// A work-group by itself waits for its reads, and most of all in a product of several rows, whose
/// items read far apart: the more so if they cannot read whole runs of columns.
double timeInOneGroup(const Launch &launch, const GpuProfile &gpu) {
  // Of a busy unit's rate, in sixtieths.
  double rate = 50;
  if (isa_and_present<prim::ContractOp>(launch.op)) {
    const prim::Layout &weights = launch.inputs[1].layout;
    int64_t rows = 1, columns = 1;
    for (auto [axis, extent] : llvm::enumerate(typicalOf(launch.outputs.front().layout.shape))) {
      if (weights.stride(axis) == 0)
        rows *= extent;
      else
        columns = extent;
    }
    if (rows > 1)
      rate = columns % gpu.vectorWidth == 0 ? 25 : 6;
  }
  return gpu.barrierTime + launch.work() / (gpu.operationRate / 60 * rate) +
         traffic(launch, gpu) / gpu.byteRate;
}

double timeOfFirstCommand(const Parts &run, const GpuProfile &gpu) {
  int64_t groupsOnAUnit = gpu.residentItems * 3 / 4 / gpu.groupSize;
  int64_t turns = ceilDiv(run.count(), gpu.units);
  return std::max(timeInOneGroup(run.front(), gpu) * ceilDiv(turns, groupsOnAUnit),
                  gpu.barrierTime + busyTime(run.front(), gpu) * turns);
}

//===-- The search --===//

/// One axis in equal parts, perhaps after another in single entries.
SmallVector<SmallVector<Cut, 2>> waysToCut(ShapeRef shape, const GpuProfile &gpu) {
  constexpr int64_t leastParts = 8;
  int64_t mostParts = 2 * gpu.residentItems / gpu.groupSize * gpu.units;
  SmallVector<SmallVector<Cut, 2>> ways;
  for (int64_t axis = 0; axis < std::ssize(shape); ++axis) {
    for (int64_t parts = 2; parts <= lesser(shape[axis], mostParts); ++parts) {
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

/// The fastest way found to run the first so many commands.
struct Prefix {
  double time = 0;
  /// Its last launch takes this many commands, and cuts them so.
  size_t commands = 1;
  SmallVector<Cut, 2> cuts;
};

class Grouper {
public:
  Grouper(plan::Plan &plan, const GpuProfile &gpu) : plan(plan), gpu(gpu) {}

  /// Returns the time of the result. The commands are inside `depth` loops.
  double group(std::vector<Command> &commands, size_t depth) {
    std::vector<Prefix> best(1);
    // The fastest way that ends with small commands in one work-group, which the next may join.
    Prefix stretch{INFINITY, 0, {}};
    for (size_t at = 0; at < commands.size(); ++at) {
      bool isSmall = commandsForOneGroup(commands[at], gpu) != 0;
      const auto *launch = std::get_if<Launch>(&commands[at]);
      double joined = stretch.time + (launch ? timeInOneGroup(*launch, gpu) : 0);
      double alone = launch    ? timeAlone(*launch, gpu)
                     : isSmall ? gpu.enqueueTime
                               : groupLoop(commands, at, depth);
      Prefix next{best.back().time + alone, 1, {}};
      if (isSmall && joined < next.time)
        next = {joined, stretch.commands + 1, {}};
      stretch = isSmall ? next : Prefix{INFINITY, 0, {}};
      if (launch)
        tryCuts(ArrayRef(commands).take_front(at + 1), best, depth, next);
      best.push_back(next);
    }
    std::vector<Command> grouped;
    for (size_t end = commands.size(); end > 0; end -= best[end].commands) {
      auto run =
          llvm::reverse(MutableArrayRef(commands).take_front(end).take_back(best[end].commands));
      if (best[end].cuts.empty()) {
        llvm::move(run, std::back_inserter(grouped));
        continue;
      }
      Parts parts = Parts::of(std::get<Launch>(commands[end - 1]), best[end].cuts, depth).value();
      for (const Command &command : llvm::drop_begin(run))
        parts.prepend(std::get<Launch>(command));
      grouped.push_back(parts.loops());
    }
    commands.assign(std::make_move_iterator(grouped.rbegin()),
                    std::make_move_iterator(grouped.rend()));
    return best.back().time;
  }

private:
  /// Improves `best` by ending `commands` with a run that is cut into parts.
  void tryCuts(ArrayRef<Command> commands, ArrayRef<Prefix> before, size_t depth,
               Prefix &best) const {
    constexpr size_t longestRun = 12;
    const auto &last = std::get<Launch>(commands.back());
    SmallVector<const Launch *> launches;
    Demand demand;
    for (const Command &command : llvm::reverse(commands.take_back(longestRun))) {
      demand.add(command);
      if (!std::holds_alternative<Launch>(command) || !demand.fitsOneKernel())
        break;
      launches.push_back(&std::get<Launch>(command));
    }
    // Small commands take as long in a part as they do whole, so a run needs a large one.
    auto isLarge = [&](const Launch *launch) { return launch->work() > gpu.launchWork; };
    size_t shortest = llvm::find_if(launches, isLarge) - launches.begin() + 1;
    if (shortest > launches.size() || last.isOpen())
      return;

    for (const auto &cuts : waysToCut(last.outputs.front().layout.shape, gpu)) {
      std::optional<Parts> run = Parts::of(last, cuts, depth);
      double time = gpu.launchTime;
      for (size_t count = 1; run && count <= launches.size(); ++count) {
        const Launch &launch = *launches[count - 1];
        if ((count > 1 && !run->prepend(launch)) ||
            timeOfFirstCommand(*run, gpu) > 2 * timeAlone(launch, gpu))
          break;
        time += timeOfFirstCommand(*run, gpu);
        double total = before[commands.size() - count].time + std::max(time, gpu.enqueueTime);
        if (count > 1 && count >= shortest && total < best.time)
          best = {total, count, cuts};
      }
    }
  }

  /// Groups the body of `commands[at]`, perhaps for two iterations at a time. Returns its time.
  double groupLoop(std::vector<Command> &commands, size_t at, size_t depth) {
    constexpr int64_t leastIterations = 4;
    auto &loop = std::get<Repeat>(commands[at]);
    std::vector<Command> pair;
    if (!loop.count.isOpen() && loop.count >= leastIterations &&
        llvm::all_of(loop.body,
                     [](Command &command) { return std::holds_alternative<Launch>(command); }))
      pair = unrollByTwo(plan, loop.body, depth);
    std::vector<Command> lastIteration;
    if (!pair.empty() && loop.count % 2 != 0)
      lastIteration = peelIteration(loop.body, depth, loop.count - 1);
    double time = group(loop.body, depth + 1);
    double pairTime = pair.empty() ? INFINITY : group(pair, depth + 1);
    if (pairTime + gpu.barrierTime > 2 * time)
      return loop.count.typical() * time;

    loop = {loop.count / 2, std::move(pair), std::nullopt};
    double total = loop.count * pairTime;
    commands.insert(commands.begin() + at + 1, lastIteration.begin(), lastIteration.end());
    return total;
  }

  plan::Plan &plan;
  const GpuProfile &gpu;
};

} // namespace

size_t commandsForOneGroup(ArrayRef<Command> commands, const GpuProfile &gpu) {
  Demand demand;
  return commands
      .take_while([&](const Command &command) {
        int64_t conditions = demand.conditions;
        demand.add(command);
        if (conditions >= mostSharedConditions && demand.conditions > conditions)
          return false;
        return demand.fitsOneKernel() && demand.largestWork <= gpu.launchWork;
      })
      .size();
}

Nest::Nest(const Repeat &outermost) {
  for (const Repeat *loop = &outermost; loop; loop = std::get_if<Repeat>(&body.front())) {
    counts.push_back(loop->count);
    body = loop->body;
  }
}

std::optional<Repeat> waveOf(const Repeat &loop, size_t depth, const GpuProfile &gpu) {
  constexpr int64_t leastIterations = 2, mostIterations = 1 << 20;
  if (!gpu.ordersGroups || loop.isParallel || loop.count.typical() < leastIterations ||
      maybe(loop.count > mostIterations) || loop.body.empty() || loop.body.size() > 2)
    return std::nullopt;
  Command wave = loop.body.front();
  auto *parts = std::get_if<Repeat>(&wave);
  // All that wait read one word, and slow down the others.
  if (!parts || !rollUp(wave, loop.body.back(), depth + 1) ||
      product(Nest(*parts).counts) > 2 * gpu.units)
    return std::nullopt;
  return std::move(*parts);
}

void groupIntoParts(plan::Plan &plan, const GpuProfile &gpu) {
  for (plan::Stage &stage : plan.stages)
    Grouper(plan, gpu).group(stage.commands, 0);
}

} // namespace ingot::gpu
