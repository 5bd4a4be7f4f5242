#include "codegen/generate/Parameters.h"

namespace ingot {
namespace {

bool overlap(const plan::Buffer &a, const plan::Buffer &b) {
  if (a.space != b.space || a.index != b.index)
    return false;
  // In an open arena, buffers that are alive together have one place or lie apart.
  if (Shape{a.offset, a.bytes, b.offset, b.bytes}.isOpen())
    return a.offset == b.offset;
  return a.offset < b.offset + b.bytes && b.offset < a.offset + a.bytes;
}

Extent firstElement(const plan::Reference &reference) {
  return greater(reference.layout.offset.range(reference.layout.shape).min, 0);
}

/// More pointers than this do not stay in a CPU's registers.
constexpr size_t mostPointers = 12;

Value addParameter(func::FuncOp function, Type type, const Twine &name, bool readOnly,
                   bool unaliased) {
  unsigned position = function.getNumArguments();
  (void)function.insertArgument(position, type,
                                parameterAttributes(Builder(function), name, readOnly, unaliased),
                                function.getLoc());
  return function.getArgument(position);
}

class Binder {
public:
  Binder(KernelCall &call, const plan::Launch &launch)
      : call(call), launch(launch),
        isCrowded(launch.inputs.size() + launch.outputs.size() > mostPointers) {}

  Tensor bind(plan::Reference reference, const Twine &name, bool readOnly) {
    ArrayRef<plan::Reference> peers = readOnly ? launch.inputs : launch.outputs;
    auto sharesPointer = [&](const plan::Reference &other) {
      return isCrowded && other.buffer == reference.buffer &&
             other.alternate == reference.alternate && other.loopStrides == reference.loopStrides;
    };
    // The pointer carries the offset, so that one kernel can serve several slices.
    Extent first = firstElement(reference);
    for (const plan::Reference &peer : llvm::make_filter_range(peers, sharesPointer))
      first = lesser(first, firstElement(peer));
    Tensor tensor{{}, reference.layout};
    tensor.layout.offset.constant -= first;
    reference.layout.offset.constant = first;
    tensor.alignment =
        std::gcd(bufferAlignment / byteWidth(reference.buffer->element), first.divisor());
    tensor.alignment = reference.buffer->isRing ? 1 : tensor.alignment;
    for (Extent stride : reference.loopStrides)
      tensor.alignment = std::gcd(tensor.alignment, stride.divisor());

    for (auto [known, parameter] : llvm::zip_equal(call.buffers, call.function.getArguments()))
      if (sharesPointer(known) && isReadOnly(parameter) == readOnly)
        tensor.buffer = parameter;
    if (tensor.buffer)
      return tensor;
    auto meets = [&](const plan::Reference &other) {
      return overlap(*reference.buffer, *other.buffer);
    };
    int64_t ownWriters = readOnly ? 0 : std::max<int64_t>(llvm::count_if(peers, sharesPointer), 1);
    bool aliased = llvm::count_if(launch.outputs, meets) > ownWriters ||
                   (!readOnly && llvm::any_of(launch.inputs, meets));
    tensor.buffer = addParameter(call.function, bufferType(reference.buffer->element), name,
                                 readOnly, !aliased);
    call.buffers.push_back(std::move(reference));
    return tensor;
  }

  Problem bindAll(plan::Plan &plan) {
    Problem problem;
    prim::Computation op = problem.op = dyn_cast_if_present<prim::Computation>(launch.op);
    problem.scatter = dyn_cast_if_present<prim::ScatterOp>(launch.op);
    problem.attention = dyn_cast_if_present<prim::AttentionOp>(launch.op);
    problem.sorts = isa_and_present<prim::SortOp>(launch.op);
    problem.counts = isa_and_present<prim::IotaOp>(launch.op);
    problem.isOrdered = launch.isOrdered;
    problem.shape = launch.outputs.front().layout.shape;
    problem.resultOfOutput = launch.resultOfOutput;
    ArrayRef<plan::Reference> inputs = launch.inputs;
    unsigned sources = op ? op.getNumSources() : 0;
    if (isa_and_present<prim::GatherOp>(launch.op)) {
      Tensor source = bind(inputs.consume_front(), "source", true);
      problem.picked = {source, bind(inputs.consume_front(), "index", true)};
    } else if (isa_and_present<prim::BlockContractOp>(launch.op)) {
      bindBlocks(problem, inputs);
    } else if (problem.attention || isa_and_present<prim::PackedBlockContractOp>(launch.op)) {
      for (unsigned i : llvm::seq(op ? sources : 3))
        problem.sources.push_back(bind(inputs.consume_front(), "source" + Twine(i), true));
    } else if (sources) {
      problem.depth = Shape(ShapeRef(inputs.front().layout.shape).drop_front(problem.rank()));
      problem.factors.push_back(bind(inputs.consume_front(), "lhs", true));
    }
    if (sources > 2 && launch.isAligned()) {
      problem.factors.push_back(bind(inputs.consume_front(), "rhs", true));
      problem.init = bind(inputs.consume_front(), "init", true);
    }
    for (auto [i, input] : llvm::enumerate(inputs))
      problem.extras.push_back(bind(input, "in" + Twine(i), true));
    if (op)
      for (auto lookup : op.body().getOps<prim::LookupOp>())
        if (!problem.tables.contains(lookup.getTable()))
          problem.tables[lookup.getTable()] = bindTable(plan, lookup.getTable());
    for (auto [i, output] : llvm::enumerate(launch.outputs))
      problem.outputs.push_back(bind(output, "out" + Twine(i), false));
    if (problem.picked || problem.scatter) {
      plan.buffers.push_back({plan::Space::Status, 0, 0, sizeof(int32_t),
                              IntegerType::get(call.function.getContext(), 32)});
      problem.status =
          bind({&plan.buffers.back(), prim::Layout::dense({1}), {}}, "status", false).buffer;
    }
    return problem;
  }

private:
  bool isReadOnly(BlockArgument parameter) const {
    return call.function.getArgAttr(parameter.getArgNumber(), program::readOnly) != nullptr;
  }

  /// As the two factors of any other product. The weights and the scales are dense.
  void bindBlocks(Problem &problem, ArrayRef<plan::Reference> &inputs) {
    Tensor lhs = bind(inputs.consume_front(), "lhs", true);
    Tensor weights = bind(inputs.consume_front(), "rhs", true);
    Tensor scales = bind(inputs.consume_front(), "scales", true);
    Extent depth = lhs.layout.shape[1];
    problem.depth = {depth};
    weights.blocks = {scales.buffer, depth / scales.layout.shape[1],
                      depth / weights.layout.shape[1]};
    Shape all = joined(problem.shape, depth);
    prim::Linear along{0, {0, 0, 1}};
    lhs.layout = lhs.layout.indexed(all, {{0, {1, 0, 0}}, along});
    weights.layout =
        prim::Layout::dense(ShapeRef(all).drop_front()).indexed(all, {{0, {0, 1, 0}}, along});
    problem.factors = {lhs, weights};
  }

  Value bindTable(plan::Plan &plan, ElementsAttr table) {
    ElementBytes data(table);
    plan.buffers.push_back({plan::Space::Weights, 0, plan.weights.add(data.bytes()),
                            std::ssize(data.bytes()), table.getElementType()});
    plan::Reference reference{&plan.buffers.back(), prim::Layout::dense(table.size()), {}};
    return bind(reference, "table" + Twine(tableCount++), true).buffer;
  }

  KernelCall &call;
  const plan::Launch &launch;
  /// If so, the parts of one buffer are reached from one pointer.
  bool isCrowded;
  int tableCount = 0;
};

} // namespace

MemRefType bufferType(Type element) { return MemRefType::get({ShapedType::kDynamic}, element); }

DictionaryAttr parameterAttributes(Builder builder, const Twine &name, bool readOnly,
                                   bool unaliased) {
  NamedAttrList attributes;
  attributes.set(program::name, builder.getStringAttr(name));
  if (readOnly)
    attributes.set(program::readOnly, builder.getUnitAttr());
  if (unaliased)
    attributes.set(program::unaliased, builder.getUnitAttr());
  return attributes.getDictionary(builder.getContext());
}

Problem bindParameters(KernelCall &call, const plan::Launch &launch, plan::Plan &plan) {
  return Binder(call, launch).bindAll(plan);
}

} // namespace ingot
