#include "codegen/cpu/pack/Bands.h"

#include "codegen/plan/Parts.h"

#include "llvm/ADT/MapVector.h"

namespace ingot::cpu {
namespace {

using plan::Buffer;
using plan::Command;
using plan::Launch;
using plan::Reference;
using plan::Repeat;

/// What a band may pass on, and what it may read again that the one before has read.
constexpr int64_t bandBytes = 256 << 10;
/// Less than this mostly stays in the cache as it is.
constexpr int64_t leastBytes = 1 << 20;
/// Fewer iterations do not share well between threads. More tasks would only take more scratch
/// memory.
constexpr int64_t leastIterations = 6, mostTasks = 16;

using References = llvm::MapVector<Buffer *, SmallVector<Reference *, 2>>;

void collect(MutableArrayRef<Command> commands, References &references) {
  for (Command &command : commands) {
    if (auto *launch = std::get_if<Launch>(&command)) {
      for (Reference &tensor : llvm::concat<Reference>(launch->inputs, launch->outputs))
        references[tensor.buffer].push_back(&tensor);
      continue;
    }
    auto &repeat = std::get<Repeat>(command);
    collect(repeat.body, references);
    if (repeat.condition)
      references[repeat.condition->buffer].push_back(&*repeat.condition);
  }
}

bool writes(const Launch &launch, ArrayRef<Reference> tensors) {
  return llvm::any_of(launch.outputs, [&](const Reference &output) {
    return llvm::is_contained(llvm::map_range(tensors, std::mem_fn(&Reference::buffer)),
                              output.buffer);
  });
}

bool maySwap(const Launch &a, const Launch &b) {
  return !writes(a, b.inputs) && !writes(b, a.inputs) && !writes(a, b.outputs);
}

/// Whether a kernel is about as fast on this part of its work as on all of it.
bool suitsBand(const Launch &part) {
  constexpr int64_t leastRows = 12;
  ArrayRef<Reference> inputs = part.inputs;
  for (const Reference &input : inputs.drop_front(isa_and_present<prim::GatherOp>(part.op))) {
    ExtentRange reach = input.layout.offset.range(input.layout.shape);
    if (input.loopStrides.back() == 0 &&
        (reach.max - reach.min) * byteWidth(input.buffer->element) > bandBytes)
      return false;
  }
  if (!isa_and_present<prim::PackedContractOp>(part.op) || inputs[1].loopStrides.back() != 0)
    return true;
  int64_t rows = 1;
  for (auto [axis, extent] : llvm::enumerate(ShapeRef(part.outputs[0].layout.shape).drop_back()))
    rows *= inputs[1].layout.variesAlong(axis) ? Extent(1) : extent;
  return rows >= leastRows;
}

/// Along the first axis that is longer than 1, or along all of that and then the next.
SmallVector<SmallVector<plan::Cut, 2>> waysToCut(ShapeRef shape, int64_t mostParts) {
  auto axes = llvm::filter_to_vector(llvm::seq(std::ssize(shape)),
                                     [&](int64_t axis) { return shape[axis] > 1; });
  SmallVector<SmallVector<plan::Cut, 2>> ways;
  SmallVector<plan::Cut, 2> whole;
  for (int64_t axis : ArrayRef(axes).take_front(2)) {
    int64_t before = whole.empty() ? 1 : whole.front().parts;
    for (int64_t parts = 2; parts <= lesser(shape[axis], mostParts / before); ++parts) {
      if (shape[axis] % parts == 0 && before * parts >= leastIterations) {
        ways.push_back(whole);
        ways.back().push_back({axis + 2 * std::ssize(whole), parts});
      }
    }
    whole.push_back({axis, shape[axis]});
  }
  return ways;
}

class Bander {
public:
  explicit Bander(plan::Plan &plan) : plan(plan) {
    References all;
    for (plan::Stage &stage : plan.stages)
      collect(stage.commands, all);
    for (const auto &[buffer, references] : all)
      uses[buffer] = references.size();
  }

  void group(std::vector<Command> &commands, size_t depth) {
    std::vector<Command> reversed;
    while (!commands.empty()) {
      if (auto *repeat = std::get_if<Repeat>(&commands.back())) {
        if (!share(*repeat, depth))
          group(repeat->body, depth + 1);
      } else if (std::optional<Run> run = bestRun(commands, depth)) {
        for (size_t member : run->members)
          commands.erase(commands.begin() + static_cast<ptrdiff_t>(member));
        commands.push_back(takeLoops(*run, depth));
      }
      reversed.push_back(std::move(commands.back()));
      commands.pop_back();
    }
    commands.assign(std::make_move_iterator(reversed.rbegin()),
                    std::make_move_iterator(reversed.rend()));
  }

private:
  struct Run {
    plan::Parts parts;
    /// The commands that it replaces, from the last to the first.
    SmallVector<size_t> members;
    /// Of the buffers that shrink to one band.
    int64_t bytes = 0;
  };

  /// The buffers of the arena that nothing outside `commands` touches.
  References privateTo(MutableArrayRef<Command> commands) const {
    References references;
    collect(commands, references);
    references.remove_if([&](const auto &entry) {
      return entry.first->space != plan::Space::Arena ||
             entry.second.size() != uses.lookup(entry.first);
    });
    return references;
  }

  /// Those of them in which each iteration of the innermost loop has a stretch of its own.
  References shrinkable(Command &loops) const {
    References references = privateTo(loops);
    references.remove_if([](const auto &entry) {
      return llvm::any_of(entry.second, [](const Reference *tensor) {
        return !ExtentRange{0, tensor->loopStrides.back() - 1}.contains(
            tensor->layout.offset.range(tensor->layout.shape));
      });
    });
    return references;
  }

  /// Takes in the launches that feed the last of `commands`. Others between them will come before
  /// it.
  std::optional<Run> grow(ArrayRef<Command> commands, ArrayRef<plan::Cut> cuts,
                          size_t depth) const {
    constexpr size_t mostPassed = 8, mostMembers = 24;
    auto launchAt = [&](size_t place) -> const Launch & {
      return std::get<Launch>(commands[place]);
    };
    std::optional<plan::Parts> parts = plan::Parts::of(launchAt(commands.size() - 1), cuts, depth);
    if (!parts || !suitsBand(parts->front()))
      return std::nullopt;
    Run run{*parts, {commands.size() - 1}}, best = run;
    SmallVector<size_t> passed;
    for (size_t at = commands.size() - 1;
         at-- > 0 && std::holds_alternative<Launch>(commands[at]) && passed.size() < mostPassed &&
         run.members.size() < mostMembers;) {
      const Launch &launch = launchAt(at);
      auto isFed = [&](size_t member) { return writes(launch, launchAt(member).inputs); };
      auto mayFollow = [&](size_t other) { return maySwap(launch, launchAt(other)); };
      plan::Parts longer = run.parts;
      if (llvm::none_of(run.members, isFed) || !llvm::all_of(passed, mayFollow) ||
          !longer.prepend(launch) || !suitsBand(longer.front())) {
        passed.push_back(at);
        continue;
      }
      run.parts = std::move(longer);
      run.members.push_back(at);
      Command loops = run.parts.loops();
      run.bytes = 0;
      for (const auto &entry : shrinkable(loops))
        run.bytes += entry.first->bytes.typical();
      if (run.bytes > best.bytes)
        best = run;
    }
    return best;
  }

  std::optional<Run> bestRun(ArrayRef<Command> commands, size_t depth) const {
    constexpr int64_t leastBandBytes = 4 << 10;
    const auto &last = std::get<Launch>(commands.back());
    int64_t read = 0;
    for (const Reference &input : last.inputs)
      if (input.buffer->space == plan::Space::Arena)
        read = std::max(read, input.buffer->bytes.typical());
    if (read < leastBytes / 16 || last.isOpen())
      return std::nullopt;
    // The most bytes, in the fewest bands that are small enough and give each task one.
    std::optional<Run> best;
    auto isBetter = [&](const Run &run) {
      if (!best || run.bytes != best->bytes)
        return run.bytes >= (best ? best->bytes : leastBytes);
      return best->parts.count() < mostTasks || best->bytes / best->parts.count() > bandBytes;
    };
    for (const auto &cuts : waysToCut(last.outputs.front().layout.shape, read / leastBandBytes))
      if (std::optional<Run> run = grow(commands, cuts, depth); run && isBetter(*run))
        best = std::move(run);
    return best;
  }

  Command takeLoops(const Run &run, size_t depth) {
    Command loops = run.parts.loops();
    for (auto &[buffer, references] : shrinkable(loops)) {
      // A packed product may read a word past its operand.
      buffer->bytes = references.front()->loopStrides.back() * byteWidth(buffer->element) + 4;
      for (Reference *tensor : references)
        tensor->loopStrides.clear();
    }
    bool isShared = false;
    for (auto *loop = &std::get<Repeat>(loops); loop;
         loop = std::get_if<Repeat>(&loop->body.front())) {
      loop->isParallel = false;
      loop->isIndependent = true;
      isShared = isShared || share(*loop, depth++);
    }
    return loops;
  }

  /// Makes `loop` parallel if that pays. Each task gets its own copy of what the iterations reuse.
  bool share(Repeat &loop, size_t depth) {
    constexpr int64_t mostScratch = 16 * bandBytes;
    if (!loop.isIndependent || loop.count.typical() < leastIterations)
      return false;
    SmallVector<Buffer *> reused;
    int64_t bytes = 0;
    for (const auto &[buffer, tensors] : privateTo(loop.body)) {
      auto moves = [&](const Reference *tensor) {
        return tensor->loopStrides.size() > depth && tensor->loopStrides[depth] != 0;
      };
      if (llvm::none_of(tensors, moves)) {
        reused.push_back(buffer);
        bytes += buffer->bytes.typical();
      }
    }
    if (bytes > mostScratch || loop.work() < plan::leastParallelWork)
      return false;
    loop.isParallel = true;
    loop.scratch = &plan.buffers.emplace_back();
    loop.scratch->copies = std::min(loop.count.greatest(), mostTasks);
    for (Buffer *buffer : reused)
      buffer->holder = loop.scratch;
    return true;
  }

  plan::Plan &plan;
  DenseMap<Buffer *, size_t> uses;
};

} // namespace

void formBands(plan::Plan &plan) {
  Bander bander(plan);
  for (plan::Stage &stage : plan.stages)
    bander.group(stage.commands, 0);
}

} // namespace ingot::cpu
