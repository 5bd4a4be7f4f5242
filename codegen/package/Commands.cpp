#include "codegen/package/Commands.h"

#include "codegen/generate/Program.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"

namespace ingot {
namespace {

using flatbuffers::Offset;

class CommandWriter {
public:
  CommandWriter(flatbuffers::FlatBufferBuilder &builder, unsigned inputs)
      : builder(builder), inputs(inputs) {}

  StoredCommands commands(Block &block) {
    std::vector<Offset<format::Command>> all;
    for (Operation &op : block) {
      if (auto single = dyn_cast<kernel::LaunchOp>(op)) {
        all.push_back(
            format::CreateCommand(builder, format::Action::Launch, launch(single).Union()));
      } else if (auto loop = dyn_cast<scf::ForOp>(op)) {
        auto repeat = format::CreateRepeat(
            builder, getConstantIntValue(loop.getUpperBound()).value_or(typicalIterations),
            commands(*loop.getBody()), -1, slotOf(loop.getUpperBound()));
        all.push_back(format::CreateCommand(builder, format::Action::Repeat, repeat.Union()));
      } else if (auto open = dyn_cast<kernel::WhileOp>(op)) {
        auto flag = open.getFlag().getDefiningOp<kernel::ViewOp>();
        auto repeat = format::CreateRepeat(builder, 1, commands(*open.getBody()),
                                           getConstantIntValue(flag.getOffset()).value_or(-1), -1,
                                           slotOf(flag.getOffset()));
        all.push_back(format::CreateCommand(builder, format::Action::Repeat, repeat.Union()));
      } else if (isa<kernel::EndStageOp>(op)) {
        all.push_back(format::CreateCommand(builder, format::Action::EndStage,
                                            format::CreateEndStage(builder).Union()));
      }
    }
    return builder.CreateVector(all);
  }

private:
  /// An open loop's `count` says only how many launches a profile makes room for.
  static constexpr int64_t typicalIterations = 256;

  static int32_t slotOf(Value index) {
    auto size = index.getDefiningOp<kernel::SizeOp>();
    return size ? static_cast<int32_t>(size.getSlot()) : -1;
  }

  /// See `ProgramBuilder::addFunctionOnSpaces`.
  format::Argument argument(Value space) const {
    constexpr auto firstInput = static_cast<unsigned>(format::Space::Input);
    unsigned position = cast<BlockArgument>(space).getArgNumber();
    if (position + 1 == space.getParentBlock()->getNumArguments())
      return {format::Space::Status, 0};
    if (elementOf(space).isInteger(64))
      return {format::Space::Sizes, 0};
    if (position < firstInput)
      return {static_cast<format::Space>(position), 0};
    if (position < firstInput + inputs)
      return {format::Space::Input, position - firstInput};
    return {format::Space::Output, position - firstInput - inputs};
  }

  Offset<format::Launch> launch(kernel::LaunchOp op) {
    std::vector<format::Argument> arguments;
    for (Value space : op.getBuffers())
      arguments.push_back(argument(space));
    Operation *kernel = symbols.lookupNearestSymbolFrom(op, op.getKernelAttr());
    auto name = builder.CreateString(op.getKernel().str());
    auto operators = builder.CreateString(op.getOperators().str());
    auto given = op->getAttrOfType<DenseI32ArrayAttr>(program::values);
    auto values = given ? builder.CreateVector(given.asArrayRef().data(), given.size()) : 0;
    return format::CreateLaunch(
        builder, name, builder.CreateVectorOfStructs(arguments), op.getTasks(),
        kernel->getAttrOfType<IntegerAttr>(program::groupSize).getInt(), operators,
        static_cast<int32_t>(op.getTasksSlot().value_or(-1)), values);
  }

  flatbuffers::FlatBufferBuilder &builder;
  unsigned inputs;
  SymbolTableCollection symbols;
};

} // namespace

StoredCommands writeCommands(ModuleOp module, flatbuffers::FlatBufferBuilder &builder) {
  return CommandWriter(builder, interfaceOf(module).inputs.size())
      .commands(module.lookupSymbol<func::FuncOp>(program::run).front());
}

} // namespace ingot
