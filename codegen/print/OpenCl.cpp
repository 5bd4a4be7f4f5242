#include "codegen/generate/Program.h"
#include "codegen/print/Languages.h"
#include "codegen/print/Printer.h"

namespace ingot {

// GPU kernels compute on scalars. Vectors only move whole, aligned runs to and from memory.
static Language openCl() {
  Language language;
  // clang-format off
  language.spellings = {
      {"addi", "$0 + $1"}, {"addf", "$0 + $1"}, {"subi", "$0 - $1"}, {"subf", "$0 - $1"},
      {"muli", "$0 * $1"}, {"mulf", "$0 * $1"}, {"divsi", "$0 / $1"}, {"divf", "divide($0, $1)"},
      {"remsi", "$0 % $1"}, {"divui", "(int)((uint)$0 / $1)"}, {"remui", "(int)((uint)$0 % $1)"},
      {"negf", "(-$0)"}, {"absi", "($T)abs($0)"}, {"absf", "fabs($0)"}, {"floor", "floor($0)"},
      {"sqrt", "square_root($0)"}, {"roundeven", "rint($0)"}, {"minsi", "min($0, $1)"},
      {"maxsi", "max($0, $1)"}, {"min", "lesser($0, $1)"}, {"max", "greater($0, $1)"},

      // Data wraps, but signed overflow is undefined: a compiler would take x * x for positive.
      {"addi.i32", "(int)((uint)$0 + $1)"}, {"addi.i64", "(long)((ulong)$0 + $1)"},
      {"subi.i32", "(int)((uint)$0 - $1)"}, {"subi.i64", "(long)((ulong)$0 - $1)"},
      {"muli.i32", "(int)((uint)$0 * $1)"}, {"muli.i64", "(long)((ulong)$0 * $1)"},

      {"andi", "$0 & $1"}, {"andi.i1", "$0 && $1"}, {"ori", "$0 | $1"}, {"ori.i1", "$0 || $1"},
      {"xori", "$0 ^ $1"}, {"shli", "$0 << $1"}, {"shrsi", "$0 >> $1"},
      {"shrui", "($T)((u$T)$0 >> $1)"}, {"ctlz", "clz($0)"},

      {"cmp.eq", "$0 == $1"}, {"cmp.ne", "$0 != $1"}, {"cmp.lt", "$0 < $1"}, {"cmp.le", "$0 <= $1"},
      {"cmp.gt", "$0 > $1"}, {"cmp.ge", "$0 >= $1"}, {"select", "$0 ? $1 : $2"},

      {"sitofp", "($T)$0"}, {"fptosi", "($T)$0"}, {"trunci", "($T)$0"}, {"extsi", "($T)$0"},
      {"bitcast.i32", "as_$T($0)"}, {"bitcast.f32", "as_$T($0)"}, {"index_cast", "(int)$0"},

      {"mul_add", "mul_add($0, $1, $2)"}, {"q31_mul", "q31_mul($0, $1, $2)"},
      {"q31_mul.scale", "q31_mul($0, $1, $2)"},
      {"q31_mul.floor", "q31_mul_floor($0, $1, $2)"}, {"splat", "($T)($0)"},
      {"dot", "dot${group}($0, $1, $2)"}, {"lane", "$0.s${lane}"},

      {"load.scalar", "$0[$1]"}, {"load.scalar.f16", "vload_half($1, $0)"},
      {"load.whole", "convert_$T(*($A$E${count} *)($0 + $1))"},
      {"load.whole.f16", "widen${count}(*($Aushort${count} *)($0 + $1))"}, {"lookup", "$0[$1]"},
      {"store.scalar", "$0[$1] = convert_$E_sat($2)"}, {"store.scalar.f32", "$0[$1] = $2"},
      {"store.scalar.f16", "vstore_half($2, $1, $0)"},
      {"store.counted", "*($A$E${count} *)($0 + $1) = convert_$E${count}_sat(($V${count})($*))"},
      {"store.counted.f32", "*($A$E${count} *)($0 + $1) = ($V${count})($*)"},
      {"store.counted.f16", "*($Aushort${count} *)($0 + $1) = narrow${count}(($V${count})($*))"},
      {"view", "($A$T *)(($Achar *)$0 + $1)"}, {"view.i8", "($A$T *)($0 + $1)"},
      {"size", "($T)$0[${slot}]"},

      {"swizzle", "swizzle($0, $1, ${pitch})"}, {"commit_copies", "commit_copies()"},
      {"copy_async", "copy_async($2 + $3, $0 + $1, $4, ${fill})"},
      {"await_copies", "await_copies(${pending})"}, {"fill_fragment", "fill_fragment(${word})"},
      {"load_fragment", "load_fragment($0, $1, $2, ${pitch}, ${form})"},
      {"mma", "mma_${types}($0, $1, $2, $3)"}, {"scale_fragment", "$0 * (float2)($1, $2).s00110011"},

      {"item", "(int)get_local_id(0)"}, {"group", "(int)get_group_id(0)"},
      {"iteration", "(int)get_global_id(2)"}, {"barrier", "barrier(CLK_LOCAL_MEM_FENCE)"},
      {"barrier.global", "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)"}};
  // clang-format on
  language.types = {{"index", "int"},  {"i1", "bool"},  {"f32", "float"},  {"f16", "half"},
                    {"bf16", "short"}, {"i8", "char"},  {"ui8", "uchar"},  {"i16", "short"},
                    {"i32", "int"},    {"i64", "long"}, {"vector", "$E$N"}};
  // PoCL shares a kernel's local array between work-groups if a function that is not inlined uses
  // it.
  language.functionPrefix = "__attribute__((always_inline)) static ";
  language.globalSpace = "global ";
  language.localSpace = "local ";
  language.localAlignment = "__attribute__((aligned(32))) ";
  language.longSuffix = "L";
  return language;
}

// That is so where exponentials make the results approximate anyway, and no op of any kernel could
// turn an ulp into more: none makes an integer or a truth of a float, rounds it, or takes its root.
bool allowsInexactDivision(ModuleOp module) {
  bool hasExponential = false;
  WalkResult walk = module.walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (op != module && isa<ModuleOp>(op))
      return WalkResult::skip();
    // An exponential shifts the low bits of a sum into an exponent, and is continuous.
    if (isa<arith::BitcastOp>(op) && op->getOperand(0).getDefiningOp<kernel::MulAddOp>() &&
        op->hasOneUse() && isa<arith::ShLIOp>(*op->user_begin())) {
      hasExponential = true;
      return WalkResult::advance();
    }
    bool leavesFloats = op->getNumRegions() == 0 &&
                        llvm::any_of(op->getOperandTypes(), llvm::IsaPred<FloatType>) &&
                        llvm::any_of(op->getResultTypes(), llvm::IsaPred<IntegerType>);
    bool isAbrupt = leavesFloats || isa<math::FloorOp, math::RoundEvenOp, math::SqrtOp>(op);
    return isAbrupt ? WalkResult::interrupt() : WalkResult::advance();
  });
  return hasExponential && !walk.wasInterrupted();
}

LogicalResult printOpenCl(ModuleOp module, raw_ostream &out) {
  if (module->getAttr(program::target) != StringAttr::get(module.getContext(), "opencl"))
    return module.emitError("needs the kernel IR of the opencl target");
  out << supportFile("opencl.cl") << "\n";
  const GpuProfile &gpu = *cantFail(targetOf(module)).gpu;
  if (gpu.hasMma)
    out << supportFile("mma.cl") << "\n";
  if (gpu.ordersGroups)
    out << supportFile("turns.cl") << "\n";

  Language language = openCl();
  if (allowsInexactDivision(module))
    language.spellings["divf"] = "$0 / $1";
  Printer printer(language, out);
  for (auto function : module.getOps<func::FuncOp>())
    if (function.getName() != program::run && !function.isDeclaration() &&
        failed(printer.printFunction(function)))
      return failure();
  return success();
}

} // namespace ingot
