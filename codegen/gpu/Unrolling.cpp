#include "codegen/gpu/Unrolling.h"

namespace ingot::gpu {

using plan::Command;
using plan::Launch;
using plan::Reference;

/// Makes iteration i of loop `depth` do what iteration `first + i * every` did.
static void moveToIteration(Launch &launch, size_t depth, int64_t first, int64_t every) {
  for (Reference &tensor : llvm::concat<Reference>(launch.inputs, launch.outputs)) {
    if (tensor.loopStrides.size() <= depth)
      continue;
    tensor.layout.offset.constant += first * tensor.loopStrides[depth];
    tensor.loopStrides[depth] *= every;
    if (every == 0)
      tensor.loopStrides.pop_back();
  }
}

std::vector<Command> unrollByTwo(plan::Plan &plan, ArrayRef<Command> body, size_t depth) {
  DenseSet<plan::Buffer *> touched, carried;
  DenseMap<plan::Buffer *, int64_t> writes;
  for (const Command &command : body) {
    for (const Reference &input : std::get<Launch>(command).inputs)
      if (touched.insert(input.buffer).second)
        carried.insert(input.buffer);
    for (const Reference &output : std::get<Launch>(command).outputs) {
      touched.insert(output.buffer);
      writes[output.buffer] += std::get<Launch>(command).isElementwise() ? 1 : 2;
    }
  }
  DenseMap<plan::Buffer *, plan::Buffer *> moved;
  std::vector<Command> pair;
  for (int64_t iteration : {0, 1}) {
    for (const Command &command : body) {
      Launch launch = std::get<Launch>(command);
      moveToIteration(launch, depth, iteration, 2);
      for (Reference &input : launch.inputs)
        input.buffer = moved.lookup_or(input.buffer, input.buffer);
      for (Reference &output : launch.outputs) {
        plan::Buffer *own = output.buffer;
        if (iteration == 1) {
          moved.erase(own);
        } else if (carried.contains(own) && writes[own] == 1 &&
                   product(output.layout.shape) * byteWidth(own->element) == own->bytes) {
          plan.buffers.push_back({plan::Space::Arena, 0, 0, own->bytes, own->element});
          output.buffer = moved[own] = &plan.buffers.back();
        }
      }
      pair.emplace_back(std::move(launch));
    }
  }
  return pair;
}

static bool rollUp(Reference &first, Reference second, size_t depth) {
  plan::Buffer *other = std::exchange(second.buffer, first.buffer);
  Extent start = first.layout.offset.constant;
  Extent stride = std::exchange(second.layout.offset.constant, start) - start;
  if (first != second || other->element != first.buffer->element)
    return false;
  first.alternate = other == first.buffer ? nullptr : other;
  first.alternatingLoop = depth;
  first.loopStrides.resize(std::max(first.loopStrides.size(), depth), 0);
  first.loopStrides.insert(first.loopStrides.begin() + depth, stride);
  return true;
}

bool rollUp(Command &first, const Command &second, size_t depth) {
  auto each = [&](auto &firsts, const auto &seconds) {
    return firsts.size() == seconds.size() && llvm::all_of(llvm::seq(firsts.size()), [&](size_t i) {
             return rollUp(firsts[i], seconds[i], depth);
           });
  };
  if (auto *loop = std::get_if<plan::Repeat>(&first)) {
    const auto *other = std::get_if<plan::Repeat>(&second);
    return other && loop->isParallel && other->isParallel && loop->count == other->count &&
           each(loop->body, other->body);
  }
  auto &launch = std::get<Launch>(first);
  const auto *other = std::get_if<Launch>(&second);
  return other && launch.op == other->op && each(launch.inputs, other->inputs) &&
         each(launch.outputs, other->outputs);
}

std::vector<Command> peelIteration(ArrayRef<Command> body, size_t depth, int64_t iteration) {
  std::vector<Command> commands(body);
  for (Command &command : commands)
    moveToIteration(std::get<Launch>(command), depth, iteration, 0);
  return commands;
}

} // namespace ingot::gpu
