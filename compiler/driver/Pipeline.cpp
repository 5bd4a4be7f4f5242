#include "compiler/driver/Pipeline.h"

#include "codegen/generate/Passes.h"
#include "codegen/generate/Program.h"
#include "compiler/passes/decompose/Decompose.h"
#include "compiler/passes/operators/Passes.h"
#include "compiler/passes/primitives/Passes.h"
#include "dialect/support/Registry.h"
#include "dialect/support/Signature.h"

#include "mlir/Pass/PassRegistry.h"
#include "mlir/Transforms/Passes.h"

namespace ingot {
namespace {

struct PassEntry {
  StringRef name, description;
  LogicalResult (*run)(func::FuncOp, const Target &, Tuning &);
};

/// A pass need not take the target, and need not be able to fail.
template <auto transform>
LogicalResult run(func::FuncOp model, const Target &target, Tuning &tuning) {
  auto call = [&] {
    if constexpr (std::is_invocable_v<decltype(transform), func::FuncOp>)
      return transform(model);
    else
      return transform(model, target, tuning);
  };
  if constexpr (std::is_void_v<decltype(call())>)
    return call(), success();
  else
    return call();
}

void fuseAttentionFor(func::FuncOp model, const Target &target, Tuning &) {
  // On a GPU, tiled products are faster than a kernel for attention that does not use matrix units.
  if (!target.gpu)
    return fuseAttention(model, {1 << 16, Interface(model).hasCaches(), INT64_MAX});
  bool usesUnits = target.precision == Precision::Fp16 && target.gpu->hasMma;
  fuseAttention(model, {1 << 10, Interface(model).hasCaches(), usesUnits ? mostMmaWidth : 0});
}

void narrowWeightsFor(func::FuncOp model, const Target &target, Tuning &) {
  // A model's several shapes share their weights.
  narrowWeights(model, {target.favorsSize ? 0 : 2 * target.l2Bytes,
                        target.gpu || target.architecture == "aarch64" ||
                            llvm::is_contained(target.features, "f16c"),
                        model->getParentOp()->hasAttr(program::shapes)});
}

constexpr PassEntry allPasses[] = {
    {"ingot-sink-transposes", "Move transposes down until they cancel", run<sinkTransposes>},
    {"ingot-simplify", "Fold batch norms and requantisations, and recognise spelled-out operators",
     run<simplifyOperators>},
    {"ingot-prune-channels", "Remove dead channels between quantised convolutions",
     run<pruneChannels>},
    {"ingot-micro-rounding", "Round as TFLite Micro does", run<roundAsMicro>},
    {"ingot-widen-halves", "Keep f32 between operators on f16", run<widenHalves>},
    {"ingot-hoist", "Do before a scan what does not depend on its earlier iterations",
     run<hoistOutOfScans>},
    {"ingot-decompose", "Turn operators into primitives", run<decomposeOperators>},
    {"ingot-stream", "Make a causal model take its signal a block at a time", run<streamModel>},
    {"ingot-histories", "Keep in place the state that is shifted", run<keepHistories>},
    {"ingot-fuse-attention", "Make attention one primitive", run<fuseAttentionFor>},
    {"ingot-narrow-weights", "Store in 16 bits the weights that lose nothing by it",
     run<narrowWeightsFor>},
    {"ingot-split-sums", "Take long float sums in blocks", run<splitSums>},
    {"ingot-flush-subnormals", "Make negligible weights, and state that has decayed, zero",
     run<flushSubnormals>},
    {"ingot-fold", "Evaluate primitives on constants", run<foldConstants>},
    {"ingot-fuse", "Fuse elementwise maps into their neighbours", run<fuseMaps>},
    {"ingot-float-rescale", "Requantise products in floats, where that is proved to change no bit",
     run<rescaleInFloats>},
    {"ingot-share-bodies", "Move the constants by which like computations differ into tables",
     run<shareBodies>},
    {"ingot-expand-math", "Rewrite exp, tanh and round as arithmetic", run<expandMath>},
    {"ingot-half-weights", "Store float weights as f16", run<halveWeights>},
    {"ingot-half-activations", "Store tensors between kernels as f16", run<halveActivations>},
    {"ingot-cpu-pack", "Lay out the operands of products for a CPU", run<packForCpu>},
    {"ingot-gpu-pack", "Lay out weights for a GPU", run<packForGpu>},
    {"ingot-cpu-kernels", "Plan memory and generate kernels for a CPU", run<generateForCpu>},
    {"ingot-gpu-kernels", "Plan memory and generate kernels for OpenCL", run<generateForGpu>}};

/// In ingot-opt there is no target or tuning, and the options name the first.
struct ListedPass : PassWrapper<ListedPass, OperationPass<ModuleOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(ListedPass)

  ListedPass(const PassEntry &entry, const Target *target, Tuning *tuning)
      : entry(entry), target(target), tuning(tuning) {}
  ListedPass(const ListedPass &other) : ListedPass(other.entry, other.target, other.tuning) {}

  StringRef getArgument() const override { return entry.name; }
  StringRef getDescription() const override { return entry.description; }
  void getDependentDialects(DialectRegistry &registry) const override {
    registerDialects(registry);
  }

  void runOnOperation() override {
    llvm::Expected<Target> chosen = target                       ? *target
                                    : entry.name.contains("gpu") ? Target::parse("opencl", gpu)
                                                                 : Target::parse(kind, cpu);
    if (!chosen)
      getOperation().emitError(toString(chosen.takeError()));
    if (!chosen || (entry.name.ends_with("kernels") && !findModel(getOperation())))
      return signalPassFailure();
    if (!target)
      chosen->precision = precision;
    Tuning none;
    for (func::FuncOp model : llvm::to_vector(getOperation().getOps<func::FuncOp>()))
      if (model.getName() != signature::prepare &&
          (failed(entry.run(model, *chosen, tuning ? *tuning : none)) ||
           failed(ExtentScope::verify(getOperation().getLoc()))))
        signalPassFailure();
  }

  const PassEntry &entry;
  const Target *target;
  Tuning *tuning;
  Option<std::string> kind{*this, "target", llvm::cl::init("cpu")}, cpu{*this, "cpu"},
      gpu{*this, "gpu"};
  Option<Precision> precision{*this, "precision",
                              llvm::cl::values(clEnumValN(Precision::Fp16, "fp16", ""),
                                               clEnumValN(Precision::Bf16, "bf16", ""))};
};

/// `names` are those of the table, without their prefix.
void add(OpPassManager &passes, StringRef names, const Target *target = nullptr,
         Tuning *tuning = nullptr) {
  for (StringRef name : llvm::split(names, ' ')) {
    const auto *entry = llvm::find_if(
        allPasses, [&](const PassEntry &known) { return known.name.split('-').second == name; });
    passes.addPass(name == "cse" ? createCSEPass()
                                 : std::make_unique<ListedPass>(*entry, target, tuning));
  }
}

} // namespace

void addOperatorPasses(OpPassManager &passes, bool roundsAsMicro) {
  if (roundsAsMicro)
    add(passes, "micro-rounding");
  add(passes, "cse sink-transposes cse simplify prune-channels widen-halves");
}

void addFrontEnd(OpPassManager &passes) { add(passes, "hoist decompose fold"); }

void addStreaming(OpPassManager &passes) { add(passes, "stream"); }

void addBackEnd(OpPassManager &passes, const Target &target, Tuning &tuning) {
  bool isGpu = target.kind == Target::Kind::OpenCl, isCpu = target.kind == Target::Kind::Cpu;
  auto then = [&](StringRef names) { add(passes, names, &target, &tuning); };
  tuning.setTarget(target.baseLevel.empty() ? target.label() : target.baseLevel);
  if (target.keepsHistories)
    then("histories fold");
  then(isCpu || isGpu ? "cse fuse-attention split-sums cse fuse" : "split-sums");
  if (isCpu)
    then("flush-subnormals fold");
  if (target.rescalesInFloats)
    then("float-rescale");
  if (target.precision == Precision::Fp16)
    then(isGpu ? "half-weights half-activations fold" : "half-weights fold");
  if (isCpu || isGpu)
    then(isGpu ? "narrow-weights fold gpu-pack" : "narrow-weights fold cpu-pack");
  then("fold share-bodies expand-math");
}

void addGeneration(OpPassManager &passes, const Target &target, Tuning &tuning) {
  add(passes, target.gpu ? "gpu-kernels" : "cpu-kernels", &target, &tuning);
}

void addPreparation(OpPassManager &passes, const Target &target, Tuning &tuning) {
  add(passes, "expand-math cpu-kernels", &target, &tuning);
}

void registerPasses() {
  registerCanonicalizerPass();
  registerCSEPass();
  for (const PassEntry &entry : allPasses)
    registerPass([&entry] { return std::make_unique<ListedPass>(entry, nullptr, nullptr); });
}

} // namespace ingot
