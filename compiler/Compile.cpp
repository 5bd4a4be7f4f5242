#include "compiler/Compile.h"

#include "codegen/generate/Program.h"
#include "compiler/Outputs.h"
#include "compiler/Pipeline.h"
#include "compiler/Progress.h"
#include "compiler/Shapes.h"
#include "compiler/State.h"
#include "compiler/armnn/Import.h"
#include "compiler/import/OtherFiles.h"
#include "compiler/onnx/Import.h"
#include "compiler/report/Report.h"
#include "compiler/tflite/Import.h"
#include "dialect/Blobs.h"
#include "dialect/prim/PrimOps.h"

#include "mlir/Parser/Parser.h"
#include "mlir/Pass/PassInstrumentation.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/SourceMgr.h"

namespace ingot {
namespace {

InFlightDiagnostic error(MLIRContext &context) { return emitError(UnknownLoc::get(&context)); }

OwningOpRef<ModuleOp> load(const CompileOptions &options, ImportOptions import,
                           MLIRContext &context) {
  bool isText = StringRef(options.model).ends_with(".mlir");
  auto file = llvm::MemoryBuffer::getFile(options.model, false, /*RequiresNullTerminator=*/isText);
  if (!file) {
    error(context) << "cannot read '" << options.model << "': " << file.getError().message()
                   << (llvm::sys::fs::is_directory(options.model) ? StringRef(folderAdvice) : "");
    return {};
  }
  // A fault that belongs to no operator is the file's.
  ScopedDiagnosticHandler nameFile(&context, [&](Diagnostic &diagnostic) {
    if (diagnostic.getSeverity() != DiagnosticSeverity::Error ||
        !isa<UnknownLoc>(diagnostic.getLocation()))
      return failure();
    emitError(NameLoc::get(StringAttr::get(&context, options.model)), diagnostic.str());
    return success();
  });
  if (std::string kind = explainOtherFile(**file); !kind.empty()) {
    error(context) << kind;
    return {};
  }
  import.doneWithFile = [&] { file->reset(); };
  if (isOnnx(**file))
    return importOnnx({(*file)->getBuffer(), options.model}, context, import);
  if (!isText)
    return (isArmnn(**file) ? importArmnn : importTflite)(**file, context, import);
  if (!import.inputShapes.empty() || !import.inputValues.empty()) {
    error(context)
        << "--input-shape and --input-value do not apply to a .mlir model: edit its text";
    return {};
  }
  if (!import.signature.empty()) {
    error(context) << "a .mlir model has no signatures: its entry is @main";
    return {};
  }
  if (options.import.taps) {
    error(context) << "--taps does not apply to a .mlir model: return the tensors that you want";
    return {};
  }
  llvm::SourceMgr sources;
  sources.AddNewSourceBuffer(std::move(*file), {});
  return parseSourceFile<ModuleOp>(sources, &context);
}

/// Those of one run, before a back end rewrites products. A loop with a condition is one round.
void printMultiplyAdds(ModuleOp model, raw_ostream &out) {
  double floats = 0, integers = 0;
  model.walk([&](prim::ContractOp contract) {
    double count = 1;
    for (int64_t extent : contract.getLhs().getType().getShape())
      count *= static_cast<double>(extent);
    for (auto loop = contract->getParentOfType<prim::ScanOp>(); loop;
         loop = loop->getParentOfType<prim::ScanOp>())
      count *= static_cast<double>(loop.getSteps().value_or(1));
    (contract.getInit().getType().getElementType().isF32() ? floats : integers) += count;
  });
  out << llvm::format("multiply-adds: %.0f float, %.0f integer\n", floats, integers);
}

void printStatistics(ModuleOp module, const Target &target, raw_ostream &out) {
  int64_t launches = 0;
  module.walk([&](kernel::LaunchOp op) { launches += op->hasAttr(program::backward) ? 0 : 1; });
  auto bytes = [&](StringRef name) { return module->getAttrOfType<IntegerAttr>(name).getInt(); };
  out << target.name() << (target.cpu.empty() ? "" : " ") << target.cpu;
  if (auto shapes = module->getAttrOfType<StringAttr>(program::shapes))
    out << " " << shapes.getValue();
  out << ": " << launches << " kernel calls, weights "
      << module->getAttrOfType<ElementsAttr>(program::weights).getNumElements() << " bytes, arena "
      << bytes(program::arenaBytes) << " bytes, most alive at once " << bytes(program::peakBytes)
      << " bytes\n";
}

/// Frees the constants that a pass has replaced.
struct BlobReleaser : PassInstrumentation {
  explicit BlobReleaser(ArrayRef<ModuleOp> modules) : modules(modules) {}
  void runAfterPass(Pass *, Operation *op) override {
    releaseUnusedBlobs(*op->getContext(), modules);
  }

  SmallVector<ModuleOp> modules;
};

class Compilation {
public:
  Compilation(const CompileOptions &options, MLIRContext &context)
      : options(options), context(context), isDot(options.emit == CompileOptions::Emit::Dot),
        report(context, /*isWanted=*/isDot || !options.report.empty()),
        progress(context, options.showsProgress), filesRead{options.model},
        variantsByTarget(options.targets.size()) {}

  LogicalResult run() {
    if (failed(readTuning()))
      return failure();
    ModuleOp first;
    for (const ShapeChoice &choice : chooseShapes(options.dims)) {
      ModuleOp model = runFrontEnd(choice);
      first = first ? first : model;
      if (!model || failed(markShapes(model, choice, first)))
        return failure();
      for (auto [target, variants] : llvm::zip_equal(options.targets, variantsByTarget))
        if (failed(runBackEnd(model, target, variants)))
          return failure();
    }
    return write();
  }

private:
  LogicalResult readTuning() {
    if (options.tuning.empty())
      return success();
    auto file = llvm::MemoryBuffer::getFile(options.tuning);
    if (!file)
      return error(context) << "cannot read '" << options.tuning
                            << "': " << file.getError().message();
    filesRead.push_back(options.tuning);
    if (llvm::Error failure = Tuning::parse((*file)->getBuffer()).moveInto(*tuning))
      return error(context) << options.tuning << ": " << toString(std::move(failure));
    return success();
  }

  LogicalResult runPasses(PassManager &passes, ModuleOp module) {
    auto modules = llvm::map_to_vector(owners, std::mem_fn(&OwningOpRef<ModuleOp>::get));
    releaseUnusedBlobs(context, modules);
    passes.addInstrumentation(std::make_unique<BlobReleaser>(modules));
    return passes.run(module);
  }

  /// The model as primitives, or null.
  ModuleOp runFrontEnd(const ShapeChoice &choice) {
    ImportOptions import = options.import;
    import.dims = choice.dims;
    import.filesRead = &filesRead;
    progress.setStage("reading the model");
    ModuleOp model = *owners.emplace_back(load(options, std::move(import), context));
    if (!model)
      return {};
    report.setModel(model);
    progress.setStage("folding constants");
    PassManager frontEnd(&context);
    addFrontEnd(frontEnd);
    if (failed(runPasses(frontEnd, model)) || !findModel(model))
      return {};
    for (StringRef pair : options.state)
      if (failed(keepAsState(model, pair)))
        return {};
    if (options.statistics)
      printMultiplyAdds(model, *options.statistics);
    return model;
  }

  /// Adds the model in kernel IR to the target's other shapes, and its constants to theirs.
  LogicalResult runBackEnd(ModuleOp model, const Target &target, SmallVector<ModuleOp> &shapes) {
    // The last target takes the model itself, so that its weights are freed once they are packed.
    bool isLast = &target == &options.targets.back();
    ModuleOp module = isLast ? model : *owners.emplace_back(model.clone());
    if (!shapes.empty())
      copyWeights(shapes.back(), module);
    report.setTarget(target);
    progress.setStage("generating kernels for " + target.label());
    PassManager backEnd(&context);
    addBackEnd(backEnd, target, options.halfPrecision, tuning);
    if (failed(runPasses(backEnd, module)))
      return failure();
    progress.setStage("building the code");
    if (options.statistics)
      printStatistics(module, target, *options.statistics);
    for (ModuleOp earlier : shapes)
      copyWeights(module, earlier);
    shapes.push_back(module);
    return success();
  }

  LogicalResult write() {
    for (const std::string &message : tuning->skippedEntries())
      emitWarning(UnknownLoc::get(&context)) << options.tuning << ": " << message;
    SmallVector<ModuleOp> variants;
    for (ArrayRef<ModuleOp> shapes : variantsByTarget)
      llvm::append_range(variants, shapes);
    FailureOr<std::vector<OutputFile>> files =
        isDot ? std::vector<OutputFile>{{options.output, report.dot()}}
              : package(variants, options);
    if (failed(files))
      return failure();
    if (!options.report.empty())
      files->push_back({options.report, report.html(options.model)});
    if (!options.schedules.empty())
      files->push_back({options.schedules, tuning->decisionsAsJson()});
    if (llvm::Error failure = writeOutputs(std::move(*files), filesRead, options))
      return error(context) << toString(std::move(failure));
    return success();
  }

  const CompileOptions &options;
  MLIRContext &context;
  bool isDot;
  Report report;
  Progress progress;
  std::shared_ptr<Tuning> tuning = std::make_shared<Tuning>();
  std::vector<std::string> filesRead;
  SmallVector<OwningOpRef<ModuleOp>> owners;
  std::vector<SmallVector<ModuleOp>> variantsByTarget;
};

} // namespace

LogicalResult compile(const CompileOptions &options, MLIRContext &context) {
  return Compilation(options, context).run();
}

} // namespace ingot
