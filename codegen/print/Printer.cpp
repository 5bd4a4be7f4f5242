// The printer's statements.
#include "codegen/print/Printer.h"

#include "codegen/generate/Program.h"

#include "llvm/Support/SaveAndRestore.h"

namespace ingot {

/// Longer expressions get a name.
constexpr size_t longestInlined = 48;

std::string parameterName(BlockArgument parameter) {
  auto function = cast<func::FuncOp>(parameter.getOwner()->getParentOp());
  auto name = function.getArgAttrOfType<StringAttr>(parameter.getArgNumber(), program::name);
  return name ? name.str() : "p" + std::to_string(parameter.getArgNumber());
}

// No prefix may make a type's name, as i32 or f16 would be.
std::string Printer::name(Value value, StringRef prefix) {
  return (texts[value] = {(prefix + Twine(nextName++)).str()}).code;
}

void Printer::printSignature(func::FuncOp function) {
  auto groupSize = function->getAttrOfType<IntegerAttr>(program::groupSize);
  if (groupSize)
    out << "kernel __attribute__((reqd_work_group_size(" << groupSize.getInt() << ", 1, 1)))\n";
  else
    out << language.functionPrefix;
  out << "void " << function.getName() << "(";
  llvm::interleave(
      function.getArguments(), out,
      [&](BlockArgument parameter) {
        out << "\n    ";
        bool isBuffer = isa<MemRefType>(parameter.getType());
        out << (isBuffer ? qualifiers(parameter) : "") << typeName(parameter.getType()) << " ";
        if (isBuffer)
          out << "*"
              << (function.getArgAttr(parameter.getArgNumber(), program::unaliased)
                      ? language.unaliased
                      : "");
        if (!parameter.use_empty() || !language.omitsUnusedNames)
          out << parameterName(parameter);
      },
      ",");
  out << ")";
}

LogicalResult Printer::printFunction(func::FuncOp function) {
  printSignature(function);
  out << " {\n";
  enter(function);
  if (failed(printBlock(function.front(), {})))
    return failure();
  out << "}\n\n";
  return success();
}

void Printer::enter(func::FuncOp function) {
  texts.clear();
  nextName = 0;
  for (BlockArgument parameter : function.getArguments())
    texts[parameter] = {parameterName(parameter)};
}

LogicalResult Printer::printBlock(iterator_range<Block::iterator> ops, ValueRange results) {
  ++depth;
  for (Operation &op : ops) {
    if (op.hasTrait<OpTrait::IsTerminator>())
      assign(results, op.getOperands());
    else if (failed(print(&op)))
      return failure();
  }
  --depth;
  return success();
}

void Printer::declare(ValueRange variables, ValueRange initial) {
  for (auto [i, variable] : llvm::enumerate(variables)) {
    line() << typeName(variable.getType()) << " " << name(variable, "a");
    out << (initial.empty() ? "" : " = " + list(initial[i])) << ";\n";
  }
}

void Printer::assign(ValueRange variables, ValueRange values) {
  for (auto [variable, value] : llvm::zip_equal(variables, values))
    if (list(variable) != list(value))
      line() << list(variable) << " = " << list(value) << ";\n";
}

LogicalResult Printer::print(scf::ForOp loop) {
  for (auto [i, value] : llvm::enumerate(loop.getYieldedValues()))
    if (llvm::is_contained(loop.getRegionIterArgs().take_front(i), value))
      return loop.emitOpError("must not pass one carried value on to another in kernel IR");
  declare(loop.getResults(), loop.getInitArgs());
  for (auto [argument, result] : llvm::zip_equal(loop.getRegionIterArgs(), loop.getResults()))
    texts[argument] = texts.lookup(result);
  std::string index = name(loop.getInductionVar(), "k");
  line() << language.loopPrefix << "for (" << typeName(loop.getInductionVar().getType()) << " "
         << index << " = " << list(loop.getLowerBound()) << "; " << index << " < "
         << list(loop.getUpperBound()) << "; " << index << " += " << list(loop.getStep())
         << ") {\n";
  if (failed(printBlock(*loop.getBody(), loop.getResults())))
    return failure();
  line() << "}\n";
  return success();
}

LogicalResult Printer::print(scf::IfOp branch) {
  declare(branch.getResults(), {});
  line() << "if (" << list(branch.getCondition()) << ") {\n";
  if (failed(printBlock(*branch.thenBlock(), branch.getResults())))
    return failure();
  if (branch.elseBlock()) {
    line() << "} else {\n";
    if (failed(printBlock(*branch.elseBlock(), branch.getResults())))
      return failure();
  }
  line() << "}\n";
  return success();
}

LogicalResult Printer::print(kernel::ShareOp share) {
  std::string begin = name(share.getBody()->getArgument(0), "begin");
  std::string end = name(share.getBody()->getArgument(1), "end");
  line() << "shareBands(call, " << share.getTasks() << ", \"" << harmless(share.getOperators())
         << "\", [&](const ingot_call *tracer, Index " << begin << ", Index " << end << ") {\n";
  llvm::SaveAndRestore inside(tracer, StringRef("tracer"));
  if (failed(printBlock(*share.getBody(), {})))
    return failure();
  line() << "});\n";
  return success();
}

LogicalResult Printer::print(kernel::TurnsOp turns) {
  std::string turn = name(turns.getBody()->getArgument(0), "turn");
  std::string next =
      "next_turn(" + list(turns.getOperands()) + ", " + std::to_string(turns.getWidth()) + ", ";
  line() << "for (int " << turn << " = " << next << "-1); " << turn << " < "
         << list(turns.getCount()) << "; " << turn << " = " << next << turn << ")) {\n";
  if (failed(printBlock(*turns.getBody(), {})))
    return failure();
  line() << "}\n";
  return success();
}

void Printer::print(kernel::LaunchOp launch) {
  std::string call = (launch.getKernel() + "(" + list(launch.getBuffers())).str();
  std::string range = "[&](Index begin, Index end) { " + call + ", begin, end); }";
  bool isBackward = launch->hasAttr(program::backward);
  if (isBackward)
    range = "backward(" + range + ")";
  auto size = [](uint64_t slot) { return "sizes[" + std::to_string(slot) + "]"; };
  std::string tasks = launch.getTasksSlot() ? "i32(" + size(*launch.getTasksSlot()) + ")"
                                            : std::to_string(launch.getTasks());
  if (launch.getParallel())
    line() << "share(call, " << tasks << ", " << range
           << (launch.getParallelSlot() ? ", " + size(*launch.getParallelSlot()) + " != 0" : "")
           << ");\n";
  else if (isBackward)
    line() << range << "(0, " << tasks << ");\n";
  else if (launch.getTasksSlot() || launch.getTasks() > 1)
    line() << call << ", 0, " << tasks << ");\n";
  else
    line() << call << ");\n";
  line() << "trace(" << tracer << ", \"" << launch.getKernel() << "\", \""
         << harmless(launch.getOperators()) << "\");\n";
}

/// A plan may be cut anywhere, so none of its values gets a name. What it loads are the starts of
/// rings, which change only at its end.
static bool isInPlan(Operation *op) {
  return op->getParentOfType<func::FuncOp>().getName() == program::run;
}

/// Whether `op`'s one use can take its expression in place of a name.
static bool isInlined(Operation *op) {
  if (isa<arith::ConstantOp>(op) || isInPlan(op))
    return true;
  if (auto view = dyn_cast<kernel::ViewOp>(op))
    return llvm::all_of(view->getUsers(),
                        llvm::IsaPred<kernel::LaunchOp, kernel::WhileOp, func::CallOp>);
  if (!isPure(op) || !op->hasOneUse())
    return false;
  // A yield assigns to variables that the expression may read.
  Operation *user = *op->user_begin();
  if (user->getBlock() != op->getBlock() || isa<scf::YieldOp, scf::ForOp, kernel::TurnsOp>(user))
    return false;
  // Moved past loads, a sum would keep its factors in registers that those need.
  if (isa<kernel::MulAddOp, kernel::DotOp, kernel::NarrowDotOp, kernel::LaneDotOp,
          kernel::HalfDotOp, kernel::MatrixDotOp, kernel::F16DotOp, kernel::BF16DotOp>(op))
    return llvm::all_of(
        llvm::make_pointer_range(llvm::make_range(op->getIterator(), user->getIterator())), isPure);
  return true;
}

LogicalResult Printer::print(Operation *op) {
  if (auto loop = dyn_cast<scf::ForOp>(op))
    return print(loop);
  if (auto branch = dyn_cast<scf::IfOp>(op))
    return print(branch);
  if (auto loop = dyn_cast<kernel::WhileOp>(op)) {
    line() << "while (*" << list(loop.getFlag()) << ") {\n";
    if (failed(printBlock(*loop.getBody(), {})))
      return failure();
    line() << "}\n";
    return success();
  }
  if (auto share = dyn_cast<kernel::ShareOp>(op))
    return print(share);
  if (auto turns = dyn_cast<kernel::TurnsOp>(op))
    return print(turns);
  if (auto launch = dyn_cast<kernel::LaunchOp>(op)) {
    print(launch);
    return success();
  }
  if (isa<kernel::EndStageOp>(op))
    return success();
  if (auto call = dyn_cast<func::CallOp>(op)) {
    line() << call.getCallee() << "(" << list(call.getOperands()) << ");\n";
    return success();
  }
  if (auto local = dyn_cast<kernel::LocalOp>(op)) {
    line() << language.localAlignment << qualifiers(local) << typeName(local.getType()) << " "
           << name(local, "shared") << "[" << local.getType().getNumElements() << "];\n";
    return success();
  }

  FailureOr<Text> text = spell(op);
  if (failed(text))
    return failure();
  if (op->getNumResults() == 0) {
    line() << text->code << ";\n";
    return success();
  }
  Value result = op->getResult(0);
  bool isBuffer = isa<MemRefType>(result.getType());
  if (isInlined(op) && (text->code.size() <= longestInlined || isBuffer || isInPlan(op)))
    texts[result] = std::move(*text);
  else if (isBuffer)
    line() << qualifiers(result) << typeName(result.getType()) << " *" << name(result, "b") << " = "
           << text->code << ";\n";
  else
    line() << "const " << typeName(result.getType()) << " "
           << name(result, result.getType().isIndex() ? "n" : "v") << " = " << text->code << ";\n";
  return success();
}

std::string harmless(StringRef text) {
  std::string result;
  for (char c : text)
    result += llvm::isAlnum(c) || StringRef(" _#,.:;-+=/()[]'").contains(c) ? c : '_';
  return result;
}

} // namespace ingot
