#include "codegen/generate/Program.h"
#include "codegen/print/Languages.h"
#include "codegen/print/Printer.h"
#include "codegen/target/Target.h"

#include "llvm/Support/FormatVariadic.h"

namespace ingot {

// Arithmetic on data goes through the support headers' functions, which take scalars and vectors
// alike and define what C++ leaves undefined.
static Language cpp() {
  Language language;
  // clang-format off
  language.spellings = {
      {"addi.index", "$0 + $1"}, {"subi.index", "$0 - $1"}, {"muli.index", "$0 * $1"},
      {"divui.index", "Index(size_t($0) / $1)"}, {"remui.index", "Index(size_t($0) % $1)"},
      {"divsi.index", "$0 / $1"}, {"minsi.index", "minIndex($0, $1)"},
      {"maxsi.index", "maxIndex($0, $1)"},
      {"cmp.lt.index", "$0 < $1"}, {"cmp.ge.index", "$0 >= $1"}, {"select.index", "$0 ? $1 : $2"},

      {"addi", "add($0, $1)"}, {"addf", "add($0, $1)"}, {"subi", "sub($0, $1)"},
      {"subf", "sub($0, $1)"},
      {"muli", "mul($0, $1)"}, {"mulf", "mul($0, $1)"}, {"divsi", "quotient($0, $1)"},
      {"divf", "quotient($0, $1)"}, {"remsi", "rem($0, $1)"}, {"negf", "negate($0)"},
      {"absi", "magnitude($0)"}, {"absf", "magnitude($0)"}, {"sqrt", "root($0)"},
      {"floor", "roundDown($0)"}, {"roundeven", "roundEven($0)"},
      {"minsi", "lesser($0, $1)"}, {"min", "lesser($0, $1)"}, {"maxsi", "greater($0, $1)"},
      {"max", "greater($0, $1)"},

      {"andi", "bitAnd($0, $1)"}, {"ori", "bitOr($0, $1)"}, {"xori", "bitXor($0, $1)"},
      {"shli", "shl($0, $1)"}, {"shrsi", "shr($0, $1)"}, {"shrui", "shrU($0, $1)"},
      {"ctlz", "leadingZeros($0)"},

      {"cmp.eq", "eq($0, $1)"}, {"cmp.ne", "ne($0, $1)"}, {"cmp.lt", "lt($0, $1)"},
      {"cmp.le", "le($0, $1)"}, {"cmp.gt", "lt($1, $0)"}, {"cmp.ge", "le($1, $0)"},
      {"select", "choose($0, $1, $2)"},

      {"sitofp", "toF32($0)"}, {"fptosi.i32", "toI32($0)"}, {"fptosi.i64", "toI64($0)"},
      {"trunci", "toI32($0)"}, {"extsi", "toI64($0)"}, {"bitcast.i32", "asF32($0)"},
      {"bitcast.f32", "asI32($0)"}, {"index_cast", "Index($0)"},
      {"index_cast.index", "i32($0)"},

      {"fma", "fused($0, $1, $2)"},
      {"mul_add", "mulAdd($0, $1, $2)"}, {"q31_mul", "q31Mul($0, $1, $2)"},
      {"q31_mul.floor", "q31MulFloor($0, $1, $2)"}, {"dot", "dot${group}($0, $1, $2)"},
      {"dot.signed", "dot${group}Signed($0, $1, $2)"}, {"narrow_dot", "narrowDot($0, $1, $*)"},
      {"q31_mul.scale", "q31Scale($0, $1, $2)"}, {"lane_dot", "laneDot${group}<${lane}>($0, $1, $2)"},
      {"row_dots", "rowDots<${groups}>(&$0[$1], &$2[$3], $4)"}, {"load_words", "loadWords(&$0[$1])"},
      {"matrix_dot", "matrixDot($0, $1, $2)"}, {"f16_dot", "f16Dot<${element}>($0, $1, $2)"},
      {"widen_f16", "widenF16<${half}>($0)"}, {"bf16_dot", "bf16Dot($0, $1, $2)"},
      {"tile_set_up", "tileSetUp($0, ${depth})"}, {"tile_release", "tileRelease()"},
      {"tile_clear", "tileClear<${tile}>($0)"}, {"tile_store", "tileStore<${tile}>($0)"},
      {"tile_load", "tileLoad<${tile}>($0, &$1[$2], $3, $4, ${words})"},
      {"tile_dot", "tileDot<${tile}>($0, $1, ${depth})"},
      {"half_dot", "halfDot<${half}>($0, $1, $2)"}, {"splat", "splat($0)"}, {"lane", "$0[${lane}]"},
      {"shuffle", "shuffle<${picks}>($0, $1)"}, {"prefetch", "prefetch($0, $1)"},
      {"across.sum", "across($0, [](auto a, auto b) { return add(a, b); })"},
      {"across.product", "across($0, [](auto a, auto b) { return mul(a, b); })"},
      {"across.max", "across($0, [](auto a, auto b) { return greater(a, b); })"},
      {"across.min", "across($0, [](auto a, auto b) { return lesser(a, b); })"},

      {"load.scalar", "widen($0[$1])"}, {"load.whole", "load(&$0[$1])"},
      {"load.counted", "load<${count}>(&$0[$1])"},
      {"load.strided", "loadStrided<${count}>(&$0[$1], ${stride})"},
      {"load_lanes", "loadLanes($0, $1, $*)"},
      {"store_lanes", "storeLanes($0, $1, $*)"}, {"size", "$T($0[${slot}])"}, {"load_word", "loadWord(&$0[$1])"},
      {"load_pairs", "loadPairs(&$0[$1])"}, {"lookup", "lookup($0, $1)"},
      {"store.scalar", "put(&$0[$1], $2)"}, {"store.whole", "store(&$0[$1], $*)"},
      {"store.counted", "store<${count}>(&$0[$1], $*)"},
      {"store.strided", "storeStrided<${count}>(&$0[$1], ${stride}, $2)"},
      {"advance", "advance<${rows}, ${width}>($0, $1)"},
      {"copy", "copy(&$0[$1], &$2[$3], ${count})"}, {"view", "at<$T>($0, $1)"}};
  // clang-format on
  language.types = {{"index", "Index"}, {"i1", "bool"}, {"f32", "f32"},   {"f16", "f16"},
                    {"bf16", "i16"},    {"i8", "i8"},   {"ui8", "u8"},    {"i16", "i16"},
                    {"i32", "i32"},     {"i64", "i64"}, {"vector", "v$E"}};
  language.functionPrefix = "INGOT_KERNEL ";
  // Generators have unrolled all that is worth it.
  language.loopPrefix = "INGOT_ROLLED ";
  language.unaliased = "INGOT_RESTRICT ";
  language.localAlignment = "alignas(64) ";
  language.longSuffix = "LL";
  language.omitsUnusedNames = true;
  return language;
}

/// A C++ compiler's time grows faster than a function's length, so a long plan is cut into parts.
/// The values of its outermost block are all printed where they are used, so any cut will do.
static SmallVector<iterator_range<Block::iterator>> partsOf(func::FuncOp run) {
  constexpr size_t mostLaunches = 128;
  SmallVector<iterator_range<Block::iterator>> parts;
  Block::iterator start = run.front().begin();
  size_t launches = 0;
  for (Operation &op : run.front()) {
    if ((isa<kernel::LaunchOp>(op) && launches >= mostLaunches) || isa<kernel::EndStageOp>(op)) {
      parts.emplace_back(std::exchange(start, op.getIterator()), op.getIterator());
      launches = 0;
    }
    op.walk([&](kernel::LaunchOp) { ++launches; });
  }
  parts.emplace_back(start, run.front().end());
  return parts;
}

/// Names the fields of `call` that `@run` uses.
static void printSpaces(func::FuncOp run, raw_ostream &out) {
  for (BlockArgument space : run.getArguments().drop_back()) {
    std::string name = parameterName(space);
    StringRef field = StringRef(name).rtrim("0123456789"),
              index = StringRef(name).drop_front(field.size());
    if (name == "sizes")
      out << "  [[maybe_unused]] auto *const sizes = at<i64>(call->sizes, 0);\n";
    else if (!space.use_empty())
      out << "  [[maybe_unused]] auto *const " << name << " = call->" << field
          << (index.empty() ? Twine() : "s[" + index + "]") << ";\n";
  }
}

static LogicalResult printPlan(func::FuncOp run, const Language &language, raw_ostream &out) {
  Printer printer(language, out);
  printer.enter(run);
  auto parts = partsOf(run);
  for (auto [i, part] : llvm::enumerate(parts)) {
    out << "static INGOT_KERNEL void plan" << i
        << "([[maybe_unused]] const ingot_call *call, [[maybe_unused]] void *status) {\n";
    printSpaces(run, out);
    if (failed(printer.printBlock(part, {})))
      return failure();
    out << "}\n\n";
  }
  out << "int32_t run(const ingot_call *call) {\n"
         "  const u64 mode = enterIeeeMode();\n"
         "  i32 status = INGOT_ENTRY_OK;\n";
  size_t stage = 0;
  for (auto [i, part] : llvm::enumerate(parts)) {
    stage += !part.empty() && isa<kernel::EndStageOp>(*part.begin());
    if (!run.getOps<kernel::EndStageOp>().empty())
      out << "  if (call->stage == " << stage << ")\n  ";
    out << "  plan" << i << "(call, &status);\n";
  }
  out << "  leaveIeeeMode(mode);\n  return status;\n}\n\n";
  return success();
}

FailureOr<CppProgram> printCppProgram(ModuleOp module) {
  auto run = module.lookupSymbol<func::FuncOp>(program::run);
  llvm::Expected<Target> target = targetOf(module);
  if (!target)
    return module.emitError(toString(target.takeError()));
  if (!run || target->kind == Target::Kind::OpenCl)
    return module.emitError("needs the kernel IR of a CPU target");

  Language language = cpp();
  CppProgram program;
  for (auto function : module.getOps<func::FuncOp>()) {
    if (function == run || function.isDeclaration())
      continue;
    CppProgram::Kernel &kernel = program.kernels.emplace_back();
    llvm::raw_string_ostream declaration(kernel.declaration), definition(kernel.definition);
    Printer(language, declaration).printSignature(function);
    declaration << ";\n\n";
    if (failed(Printer(language, definition).printFunction(function)))
      return failure();
  }
  llvm::raw_string_ostream plan(program.plan);
  if (failed(printPlan(run, language, plan)))
    return failure();
  return program;
}

std::string architectureMacro(const Target &target) {
  return "INGOT_" + target.architecture.upper();
}

std::string inCppScope(StringRef scope, StringRef functions) {
  return llvm::formatv("namespace {0} INGOT_HIDDEN {{\n\n{1}} // namespace {0}\n", scope,
                       functions);
}

std::string withCppSupport(const Target &target, StringRef scopes) {
  std::string source;
  llvm::raw_string_ostream out(source);
  for (StringRef macro : llvm::split(target.macros, ' '))
    if (!macro.empty())
      out << "#define " << macro << "\n";
  if (!target.features.empty()) {
    out << "#include \"ingot/platform.h\"\n#if " << architectureMacro(target)
        << "\n#define INGOT_EXTENSIONS \"" << llvm::join(target.features, ",") << "\"\n";
    // For GCC on AArch64: the level as an architecture, and as an addition to the flags' own.
    if (target.architecture == "aarch64")
      out << "#define INGOT_ARCH \"arch=" << target.cpu << "\"\n#define INGOT_ADDED \"+"
          << target.cpu.split('+').second << "\"\n";
    out << "#include \"ingot/extensions.h\"\n"
           "#elif !defined(INGOT_PORTABLE)\n#define INGOT_PORTABLE\n#endif\n";
  }
  out << "#include \"ingot/" << target.header << "\"\n\nnamespace ingot {\n"
      << scopes << "} // namespace ingot\nINGOT_END_EXTENSIONS\n";
  return source;
}

LogicalResult printCpp(ModuleOp module, raw_ostream &out) {
  FailureOr<CppProgram> program = printCppProgram(module);
  if (failed(program))
    return failure();
  std::string functions;
  for (const CppProgram::Kernel &kernel : program->kernels)
    functions += kernel.definition;
  out << withCppSupport(cantFail(targetOf(module)), inCppScope("model", functions + program->plan));
  return success();
}

} // namespace ingot
