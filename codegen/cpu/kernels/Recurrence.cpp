// A loop of a few small products and maps, as one kernel with no loop inside a step. All that it
// carries or passes on stays in registers. Each step waits for the one before, so a trip through
// memory would add to its time, and a load of part of what was just stored would stall.
#include "codegen/cpu/kernels/Generators.h"
#include "codegen/generate/Program.h"
#include "dialect/kernel/CpuOps.h"

#include <map>

namespace ingot::cpu {
namespace {

bool moves(const plan::Reference &reference) {
  return !reference.loopStrides.empty() && reference.loopStrides.back() != 0;
}

int64_t columnsOf(const plan::Launch &launch) {
  return product(launch.outputs.front().layout.shape);
}

/// The operands that have an element for each column.
ArrayRef<plan::Reference> rowsRead(const plan::Launch &launch) {
  return ArrayRef(launch.inputs)
      .drop_front(isa_and_present<prim::PackedContractOp>(launch.op) ? 2 : 0);
}

/// As a run of elements: for a product's left factor, along the depth.
std::optional<prim::Layout> asRun(const plan::Launch &launch, const plan::Reference &reference) {
  const prim::Layout &layout = reference.layout;
  if (&reference == launch.inputs.data() && rowsRead(launch).size() < launch.inputs.size())
    return prim::Layout{
        {layout.shape.back()}, {layout.offset.constant, {layout.offset.strides.back()}}, {}, {}};
  return layout.reshaped(product(layout.shape));
}

class Recurrence {
public:
  Recurrence(KernelBuilder &builder, const ProgramBuilder &program, ValueRange spaces,
             int64_t lanes)
      : builder(builder), program(program), spaces(spaces), lanes(lanes) {}

  void generate(const plan::Repeat &loop) {
    // Each run that a step writes in one place is carried. Only those that it reads first are
    // loaded.
    SmallVector<std::pair<plan::Reference, int64_t>, 0> runs;
    Exprs first;
    DenseSet<const plan::Buffer *> read;
    for (const plan::Command &command : loop.body) {
      const auto &launch = std::get<plan::Launch>(command);
      for (const plan::Reference &input : launch.inputs)
        read.insert(input.buffer);
      for (const plan::Reference &output :
           llvm::make_filter_range(launch.outputs, std::not_fn(moves))) {
        for (int64_t column = 0; column < columnsOf(launch); column += lanes) {
          plan::Reference run = flat(launch, output);
          runs.emplace_back(run, column);
          first.push_back(read.contains(output.buffer)
                              ? load(run, column)
                              : builder.constant(builder.getF32FloatAttr(0), lanes));
        }
      }
    }
    auto hold = [&](ArrayRef<Expr> values) {
      for (auto [run, value] : llvm::zip_equal(runs, values))
        store(run.first, run.second, value);
    };
    Exprs last =
        builder.loop(0, loop.count, 1, first, [&](const Index &number, const Exprs &carried) {
          iteration = number;
          hold(carried);
          for (const plan::Command &command : loop.body)
            compute(std::get<plan::Launch>(command));
          return llvm::map_to_vector(runs, [&](auto &run) {
            Expr value = load(run.first, run.second);
            // Kernel IR cannot pass one carried value on to another.
            return isa<BlockArgument>(value.value())
                       ? value.template apply<kernel::ShuffleOp>(value.value(),
                                                                 llvm::to_vector(llvm::seq(lanes)))
                       : value;
          });
        });
    iteration = 0;
    for (auto [run, value] : llvm::zip_equal(runs, last))
      builder.store(inMemory(run.first), Index(run.second), value, lanesOf(run.first, run.second));
  }

private:
  static plan::Reference flat(const plan::Launch &launch, const plan::Reference &reference) {
    return {reference.buffer, asRun(launch, reference).value(), reference.loopStrides};
  }

  Lanes lanesOf(const plan::Reference &run, int64_t column) const {
    return {0, std::min(lanes, run.layout.shape[0].stored() - column), lanes};
  }

  Tensor inMemory(const plan::Reference &reference) {
    Tensor tensor{program.address(builder, reference, spaces, iteration), reference.layout};
    tensor.layout.offset.constant = 0;
    return tensor;
  }

  using Element = std::pair<const plan::Buffer *, int64_t>;
  static Element elementAt(const plan::Reference &run, int64_t column) {
    return {run.buffer, run.layout.offset.at(column)};
  }

  Expr load(const plan::Reference &run, int64_t column) {
    Lanes used = lanesOf(run, column);
    if (moves(run) || !held.contains(elementAt(run, column)))
      return builder.load(inMemory(run), Index(column), used);
    auto sourceOf = [&](int64_t lane) {
      return held.at(elementAt(run, column + std::min(lane, used.count - 1)));
    };
    // Each further register that holds some of the elements takes one shuffle.
    Expr gathered = sourceOf(0).first;
    auto picks =
        llvm::map_to_vector(llvm::seq(lanes), [&](int64_t lane) { return sourceOf(lane).second; });
    SetVector<Value> others;
    for (int64_t lane : llvm::seq(lanes))
      others.insert(sourceOf(lane).first.value());
    if (others.size() == 1 &&
        llvm::equal(ArrayRef(picks).take_front(used.count), llvm::seq(used.count)))
      return gathered;
    for (Value other : others.getArrayRef().drop_front(others.size() > 1 ? 1 : 0)) {
      for (int64_t lane : llvm::seq(lanes))
        if (sourceOf(lane).first.value() == other)
          picks[lane] = lanes + sourceOf(lane).second;
      gathered = gathered.apply<kernel::ShuffleOp>(other, picks);
      picks = llvm::to_vector(llvm::seq(lanes));
    }
    return gathered;
  }

  void store(const plan::Reference &run, int64_t column, Expr value) {
    if (moves(run))
      return builder.store(inMemory(run), Index(column), value, lanesOf(run, column));
    for (int64_t lane : llvm::seq(lanesOf(run, column).count))
      held[elementAt(run, column + lane)] = {value, lane};
  }

  /// `sums` start as the product's `init`.
  void multiply(const plan::Launch &launch, MutableArrayRef<Expr> sums) {
    constexpr int64_t inFlight = 8;
    plan::Reference lhs = flat(launch, launch.inputs[0]);
    Tensor rhs = inMemory(launch.inputs[1]);
    int64_t depth = lhs.layout.shape[0], width = rhs.layout.shape.back(),
            vectors = std::ssize(sums);
    int64_t chains =
        llvm::bit_floor<uint64_t>(std::clamp<int64_t>(inFlight / vectors, 1, ceilDiv(depth, 2)));
    Exprs parts(sums.begin(), sums.end());
    for (int64_t k : llvm::seq(depth)) {
      plan::Reference element{
          lhs.buffer, {{lanes}, {lhs.layout.offset.at(k), {0}}, {}, {}}, lhs.loopStrides};
      Expr x = load(element, 0);
      for (int64_t vector : llvm::seq(vectors)) {
        Point at = joined(Point(rhs.layout.rank() - 3),
                          {vector * lanes / width, k, vector * lanes % width});
        Expr weights = builder.load(rhs, at, {rhs.layout.rank() - 1, lanes, lanes});
        if (int64_t own = k % chains * vectors + vector; own < std::ssize(parts))
          parts[own] = mulAdd(x, weights, parts[own]);
        else
          parts.push_back(x * weights);
      }
    }
    for (; chains > 1; chains /= 2)
      for (int64_t i : llvm::seq(chains / 2 * vectors))
        parts[i] = parts[i] + parts[i + chains / 2 * vectors];
    llvm::copy(ArrayRef(parts).take_front(vectors), sums.begin());
  }

  void compute(const plan::Launch &launch) {
    int64_t vectors = ceilDiv(columnsOf(launch), lanes);
    SmallVector<Exprs> operands;
    for (const plan::Reference &input : rowsRead(launch))
      operands.push_back(llvm::map_to_vector(llvm::seq(vectors), [&](int64_t vector) {
        return load(flat(launch, input), vector * lanes);
      }));
    if (operands.size() < launch.inputs.size())
      multiply(launch, operands.front());
    Problem problem;
    problem.op = dyn_cast_if_present<prim::Computation>(launch.op);
    problem.resultOfOutput = launch.resultOfOutput;
    for (const plan::Reference &output : launch.outputs)
      problem.outputs.push_back(inMemory(output));
    for (int64_t vector : llvm::seq(vectors)) {
      Exprs results = problem.evaluate(
          builder, llvm::map_to_vector(operands, [&](Exprs &row) { return row[vector]; }), lanes);
      for (auto [output, result] : llvm::zip_equal(launch.outputs, results))
        store(flat(launch, output), vector * lanes, result);
    }
  }

  KernelBuilder &builder;
  const ProgramBuilder &program;
  ValueRange spaces;
  int64_t lanes;
  Index iteration;
  /// The register and the lane of each element.
  std::map<Element, std::pair<Expr, int64_t>> held;
};

bool hasOneRow(const plan::Launch &launch) {
  auto packed = dyn_cast_if_present<prim::PackedContractOp>(launch.op);
  if (launch.isOpen() || launch.isOrdered ||
      !(packed || !launch.op || isa<prim::MapOp>(launch.op)) ||
      (launch.op && !launch.op->getRegion(0).getOps<prim::LookupOp>().empty()))
    return false;
  ShapeRef shape = launch.outputs.front().layout.shape;
  if (packed &&
      (product(shape.drop_back()) != 1 || launch.inputs[0].layout.rank() != std::ssize(shape) + 1))
    return false;
  return llvm::all_of(
      llvm::concat<const plan::Reference>(launch.inputs, launch.outputs), [&](auto &reference) {
        return reference.buffer->element.isF32() && reference.layout.guards.empty() &&
               !reference.layout.offset.constant.isOpen() &&
               ((packed && &reference == &launch.inputs[1]) || asRun(launch, reference));
      });
}

} // namespace

bool suitsRegisters(const plan::Repeat &loop, const Target &target) {
  // A step's code must stay in the cache of decoded instructions.
  constexpr int64_t mostOperations = 1024;
  if (target.lanes == 1 || target.favorsSize || loop.condition || loop.isIndependent ||
      loop.isParallel || maybe(loop.count < 1))
    return false;
  int64_t operations = 0;
  // By buffer: the elements that are written in one place, and whether any others are.
  std::map<const plan::Buffer *, DenseSet<int64_t>> held;
  DenseSet<const plan::Buffer *> moving;
  for (const plan::Command &command : loop.body) {
    const auto *launch = std::get_if<plan::Launch>(&command);
    if (!launch || !hasOneRow(*launch))
      return false;
    operations +=
        ceilDiv(columnsOf(*launch), target.lanes) * ceilDiv(launch->work(), columnsOf(*launch));
    if (operations > mostOperations)
      return false;
    for (const plan::Reference &output : launch->outputs)
      for (int64_t column : llvm::seq(columnsOf(*launch)))
        moves(output) ? (void)moving.insert(output.buffer)
                      : (void)held[output.buffer].insert(asRun(*launch, output)->offset.at(column));
  }
  auto isWhollyHeldOrNot = [&](const plan::Launch &launch, const plan::Reference &input) {
    if (!held.contains(input.buffer))
      return true;
    bool isWeights = rowsRead(launch).size() < launch.inputs.size() && &input == &launch.inputs[1];
    std::optional<prim::Layout> run = asRun(launch, input);
    return !moves(input) && !isWeights &&
           llvm::all_of(llvm::seq(run->shape[0].stored()),
                        [&](int64_t i) { return held[input.buffer].contains(run->offset.at(i)); });
  };
  return llvm::none_of(moving, [&](auto *buffer) { return held.contains(buffer); }) &&
         llvm::all_of(loop.body, [&](const plan::Command &command) {
           const auto &launch = std::get<plan::Launch>(command);
           return llvm::all_of(launch.inputs,
                               [&](auto &input) { return isWhollyHeldOrNot(launch, input); });
         });
}

void generateRecurrence(KernelBuilder &builder, const ProgramBuilder &program, ValueRange spaces,
                        const plan::Repeat &loop, const Target &target) {
  Recurrence(builder, program, spaces, target.lanes).generate(loop);
}

} // namespace ingot::cpu
