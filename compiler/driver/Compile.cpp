#include "compiler/driver/Compile.h"

#include "codegen/generate/Program.h"
#include "compiler/driver/Load.h"
#include "compiler/driver/Outputs.h"
#include "compiler/driver/Parameters.h"
#include "compiler/driver/Pipeline.h"
#include "compiler/driver/Progress.h"
#include "compiler/driver/Shapes.h"
#include "compiler/driver/State.h"
#include "compiler/driver/Statistics.h"
#include "compiler/report/Report.h"
#include "dialect/kernel/CpuOps.h"
#include "dialect/kernel/GpuOps.h"
#include "dialect/prim/PrimOps.h"
#include "dialect/support/Blobs.h"
#include "dialect/support/Signature.h"

#include "mlir/Pass/PassInstrumentation.h"
#include "llvm/Support/MemoryBuffer.h"

namespace ingot {
namespace {

InFlightDiagnostic error(MLIRContext &context) { return emitError(UnknownLoc::get(&context)); }

bool computesInFloats(ModuleOp model) {
  auto visit = [](Operation *op) {
    return llvm::any_of(op->getOperandTypes(), llvm::IsaPred<FloatType>) ? WalkResult::interrupt()
                                                                         : WalkResult::advance();
  };
  return model.walk(visit).wasInterrupted();
}

template <typename Op>
bool holds(ModuleOp module) {
  return module.walk([](Op) { return WalkResult::interrupt(); }).wasInterrupted();
}

/// Whether matrix units could take any of its products. `rounded` is the precision in which they
/// take floats.
bool mayUseMatrixUnits(ModuleOp model, const Target &target, Precision rounded) {
  auto visit = [](prim::ContractOp op) {
    return elementOf(op.getLhs()).isInteger(8) ? WalkResult::interrupt() : WalkResult::advance();
  };
  return target.precision == rounded || model.walk(visit).wasInterrupted();
}

/// Whether kernels use what `gpu` lacks.
bool goesBeyond(ModuleOp kernels, const GpuProfile &gpu) {
  auto visit = [&](Operation *op) {
    auto local = dyn_cast<kernel::LocalOp>(op);
    return isa<kernel::MmaOp, kernel::TurnsOp>(op) ||
                   (local && local.getType().getNumElements() > gpu.localBytes)
               ? WalkResult::interrupt()
               : WalkResult::advance();
  };
  return kernels.walk(visit).wasInterrupted();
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
        progress(context, options.showsProgress, options.stagesFile), filesRead{options.model},
        variantsByTarget(options.targets.size()) {}

  LogicalResult run() {
    if (options.emit == CompileOptions::Emit::Json) {
      auto text = declarationOf(options.model, options.entries.front().import.signature, context);
      return failed(text) ? failure() : writeFiles({{options.output, std::move(*text)}});
    }
    if (failed(readTuning()))
      return failure();
    for (const auto &[name, range] : options.ranges)
      ExtentScope::setRange(name, range.min, range.max);
    for (const auto &[name, extent] : options.typicals)
      ExtentScope::setTypical(name, extent);
    if (options.streams)
      ExtentScope::readAsStream();
    ModuleOp first, previous;
    std::vector<ShapeChoice> choices = chooseShapes(options.dims);
    if (options.emit == CompileOptions::Emit::Parameters)
      return writeParameters(choices.front());
    for (size_t i : llvm::seq(options.entries.size() * choices.size())) {
      const CompileOptions::Entry &entry = options.entries[i / choices.size()];
      ModuleOp model = runFrontEnd(entry, choices[i % choices.size()]);
      first = first ? first : model;
      if (!model || (&entry == &options.entries.back() && failed(verifyNames())) ||
          failed(entry.import.entry.empty()
                     ? markShapes(model, choices[i], first)
                     : markEntry(model, entry.import.entry, std::exchange(previous, model))))
        return failure();
      if (i == 0)
        mayUseTiles = options.entries.size() > 1 ||
                      mayUseMatrixUnits(model, options.targets.front(), Precision::Bf16);
      for (auto [target, variants] : llvm::zip_equal(options.targets, variantsByTarget))
        if ((mayUseTiles || !target.hasTiles) && failed(runBackEnd(model, target, variants)))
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
    if (llvm::Error failure = Tuning::parse((*file)->getBuffer()).moveInto(tuning))
      return error(context) << options.tuning << ": " << toString(std::move(failure));
    return success();
  }

  LogicalResult runPasses(PassManager &passes, ModuleOp module) {
    auto modules = llvm::map_to_vector(owners, std::mem_fn(&OwningOpRef<ModuleOp>::get));
    releaseUnusedBlobs(context, modules);
    passes.addInstrumentation(std::make_unique<BlobReleaser>(modules));
    return passes.run(module);
  }

  LogicalResult verifyNames() {
    for (const std::string &name : llvm::concat<const std::string>(
             llvm::make_first_range(options.ranges), llvm::make_first_range(options.typicals)))
      if (!ExtentScope::hasOpened(name))
        return error(context) << "the model has no open dimension named '" << name << "'"
                              << ExtentScope::listDimensions();
    for (const std::string &name : options.namesGiven)
      if (!namesFound.contains(name))
        return error(context)
               << "no entry has an input, an output, a dimension or a pair of ports that matches '"
               << name << "'";
    return success();
  }

  /// The model as operators, or null.
  ModuleOp read(const CompileOptions::Entry &entry, const ShapeChoice &choice,
                ImportOptions &import) {
    import = entry.import;
    import.dims = choice.dims;
    import.filesRead = &filesRead;
    import.namesFound = import.entry.empty() ? nullptr : &namesFound;
    progress.setStage("reading the model");
    ExtentScope::forgetAssumptions();
    uint64_t otherHash = 0;
    bool isMain = entry.model == options.model;
    if (!llvm::is_contained(filesRead, entry.model))
      filesRead.push_back(entry.model);
    ModuleOp model = *owners.emplace_back(
        loadModel(entry.model, import, context, isMain ? modelHash : otherHash));
    if (!model || failed(ExtentScope::verify(model.getLoc())) ||
        (import.entry.empty() && failed(verifyNames())))
      return {};
    return model;
  }

  LogicalResult writeParameters(const ShapeChoice &choice) {
    CompileOptions::Entry entry = options.entries.front();
    ImportOptions import;
    ModuleOp model = read(entry, choice, import);
    entry.model = options.valuesFrom.empty() ? options.model : options.valuesFrom;
    ModuleOp other = model ? read(entry, choice, import) : nullptr;
    if (!other || failed(declareParameters(*owners.emplace_back(model.clone()), import)))
      return failure();
    ScopedDiagnosticHandler nameFile(&context, [&](Diagnostic &diagnostic) {
      auto place = dyn_cast<NameLoc>(diagnostic.getLocation());
      if (place && place.getName().strref().starts_with(entry.model))
        return failure();
      emitError(NameLoc::get(StringAttr::get(
                    &context, entry.model + (place ? ": " + place.getName().str() : ""))),
                diagnostic.str());
      return success();
    });
    FailureOr<std::string> file = parameterFile(model, other);
    return failed(file) ? failure() : writeFiles({{options.output, std::move(*file)}});
  }

  /// The model as primitives, or null.
  ModuleOp runFrontEnd(const CompileOptions::Entry &entry, const ShapeChoice &choice) {
    ImportOptions import;
    ModuleOp model = read(entry, choice, import);
    if (!model || failed(declareParameters(model, import)))
      return {};
    PassManager onOperators(&context);
    addOperatorPasses(onOperators, options.roundsAsMicro);
    if (failed(runPasses(onOperators, model)))
      return {};
    report.setModel(model);
    progress.setStage("folding constants");
    PassManager frontEnd(&context);
    addFrontEnd(frontEnd);
    if (failed(runPasses(frontEnd, model)) || !findModel(model))
      return {};
    if (entry.model != options.model) {
      auto isSameFile = [&](const auto &other) { return other.model == entry.model; };
      qualifyStates(model, llvm::find_if(options.entries, isSameFile)->import.entry);
    }
    for (auto [change, texts] :
         {std::pair(&keepAsState, &entry.state), {&dropOutputs, &entry.dropped}})
      for (StringRef text : *texts) {
        FailureOr<bool> isFound = change(model, text, /*isRequired=*/import.entry.empty());
        if (failed(isFound))
          return {};
        if (*isFound)
          import.noteName(text);
      }
    if (!entry.state.empty())
      releaseReplacedCaches(model);
    if ((options.streams && failed(stream(model))) || failed(startState(model)))
      return {};
    if (options.statistics)
      printMultiplyAdds(model, *options.statistics);
    return model;
  }

  LogicalResult stream(ModuleOp model) {
    PassManager passes(&context);
    addStreaming(passes);
    if (failed(runPasses(passes, model)))
      return failure();
    printStream(model, llvm::errs());
    return success();
  }

  FailureOr<uint32_t> fingerprint(ModuleOp model) const {
    return fingerprintOf(model, modelHash,
                         llvm::filter_to_vector(filesRead, [&](const std::string &file) {
                           return file != options.model && file != options.tuning &&
                                  !llvm::is_contained(options.initialState, file);
                         }));
  }

  LogicalResult startState(ModuleOp model) {
    for (const std::string &text : options.initialState)
      if (FailureOr<uint32_t> own = fingerprint(model);
          failed(own) || failed(setInitialState(model, text, *own, filesRead)))
        return failure();
    return success();
  }

  /// All of a model's shapes, entries and levels must keep their state alike. Where memory is
  /// short, only a stream of any block is given the room for rings.
  bool keepsHistories(ModuleOp model) const {
    return !model->hasAttr(program::shapes) &&
           (interfaceOf(model).isStream() ||
            llvm::none_of(options.targets, std::mem_fn(&Target::savesMemory)));
  }

  /// In plain loops, which sum as constants are folded.
  FailureOr<ModuleOp> generatePreparation(ModuleOp module) {
    ModuleOp own = *owners.emplace_back(splitPrepare(module));
    Target plain = cantFail(Target::parse("reference", ""));
    Tuning none;
    PassManager passes(&context);
    addPreparation(passes, plain, none);
    report.ignorePlans();
    if (!own || failed(runPasses(passes, own)))
      return failure();
    roundAsFolded(own);
    copyWeights(own, module);
    own->removeAttr(program::weights);
    return own;
  }

  /// Adds the model in kernel IR to the target's other shapes, and its constants to theirs.
  LogicalResult runBackEnd(ModuleOp model, const Target &asked, SmallVector<ModuleOp> &shapes) {
    // The last target takes the model itself, so that its weights are freed once they are packed.
    bool isLast = &asked == &options.targets.back();
    Target target = asked;
    if (options.keepsSubnormals && !asked.exactLevel.empty() && computesInFloats(model))
      static_cast<CpuProfile &>(target) = cantFail(Target::parse("cpu", asked.exactLevel));
    ModuleOp module = isLast ? model : *owners.emplace_back(model.clone());
    target.keepsHistories = !target.gpu && keepsHistories(model);
    if (!shapes.empty())
      copyWeights(shapes.back(), module);
    progress.setStage("generating kernels for " + target.label());
    // Matrix units want other primitives, so such a GPU has a back end of its own.
    SmallVector<std::pair<const GpuProfile *, ModuleOp>> others;
    bool needsBackEnd = mayUseMatrixUnits(module, target, Precision::Fp16);
    auto fork = [&](bool forMatrixUnits) {
      for (const GpuProfile *gpu :
           target.gpu ? ArrayRef(options.otherGpus) : ArrayRef<const GpuProfile *>())
        if ((gpu->hasMma && needsBackEnd) == forMatrixUnits)
          others.emplace_back(gpu, *owners.emplace_back(module.clone()));
    };
    fork(true);
    size_t forked = others.size();
    if (failed(prepare(module, target, tuning)))
      return failure();
    fork(false);
    // Those come last: a device that is named for none takes the first that it allows.
    std::rotate(others.begin(), others.begin() + forked, others.end());
    FailureOr<ModuleOp> preparation =
        module.lookupSymbol(signature::prepare) ? generatePreparation(module) : ModuleOp();
    report.setTarget(target);
    if (failed(preparation) || failed(generate(module, target, tuning)))
      return failure();
    if (options.statistics)
      printStatistics(module, target, *options.statistics);
    if (*preparation)
      module.push_back(owners.pop_back_val().release());
    if (failed(addOtherGpus(module, target, others, needsBackEnd)))
      return failure();
    progress.setStage("building the code");
    for (ModuleOp earlier : shapes)
      copyWeights(module, earlier);
    shapes.push_back(module);
    return success();
  }

  LogicalResult prepare(ModuleOp module, const Target &target, Tuning &schedules) {
    PassManager passes(&context);
    addBackEnd(passes, target, schedules);
    return runPasses(passes, module);
  }

  LogicalResult generate(ModuleOp module, const Target &target, Tuning &schedules) {
    PassManager passes(&context);
    addGeneration(passes, target, schedules);
    return runPasses(passes, module);
  }

  /// `others` are the last modules made: copies of what `module` was generated from.
  LogicalResult addOtherGpus(ModuleOp module, Target target,
                             ArrayRef<std::pair<const GpuProfile *, ModuleOp>> others,
                             bool needsBackEnd) {
    report.ignorePlans();
    const GpuProfile *first = target.gpu;
    for (auto [gpu, other] : others) {
      Tuning none;
      target.gpu = gpu;
      other->walk([](Operation *op) { op->removeAttr(program::tiles); });
      if (gpu->hasMma && needsBackEnd && failed(prepare(other, target, none)))
        return failure();
      copyWeights(module, other);
      if (failed(generate(other, target, none)))
        return failure();
      copyWeights(other, module);
      other->removeAttr(program::weights);
    }
    for (auto [gpu, other] : others)
      if (!gpu->hasMma || goesBeyond(other, *first))
        module.push_back(llvm::find_if(owners, [&, own = other](auto &owner) {
                           return owner.get() == own;
                         })->release());
    owners.pop_back_n(others.size());
    return success();
  }

  LogicalResult write() {
    for (const std::string &message : tuning.skippedEntries())
      emitWarning(UnknownLoc::get(&context)) << options.tuning << ": " << message;
    SmallVector<ModuleOp> variants;
    // Tiles are asked of the operating system only for a model that uses them.
    for (auto [target, shapes] : llvm::zip_equal(options.targets, variantsByTarget))
      if (!target.hasTiles || llvm::any_of(shapes, holds<kernel::TileSetUpOp>))
        llvm::append_range(variants, shapes);
    if (!isDot && !interfaceOf(variants.back()).state.empty()) {
      FailureOr<uint32_t> own = fingerprint(variants.back());
      if (failed(own))
        return failure();
      variants.back()->setAttr(fingerprintAttribute,
                               Builder(&context).getI32IntegerAttr(int32_t(*own)));
    }
    FailureOr<std::vector<OutputFile>> files =
        isDot ? std::vector<OutputFile>{{options.output, report.dot()}}
              : package(variants, options);
    if (failed(files))
      return failure();
    if (!options.report.empty())
      files->push_back({options.report, report.html(options.model)});
    if (!options.schedules.empty())
      files->push_back({options.schedules, tuning.decisionsAsJson()});
    if (failed(ExtentScope::verify(UnknownLoc::get(&context))))
      return failure();
    return writeFiles(std::move(*files));
  }

  LogicalResult writeFiles(std::vector<OutputFile> files) {
    if (llvm::Error failure = writeOutputs(std::move(files), filesRead, options))
      return error(context) << toString(std::move(failure));
    return success();
  }

  const CompileOptions &options;
  MLIRContext &context;
  bool isDot, mayUseTiles = false;
  Report report;
  Progress progress;
  Tuning tuning;
  std::vector<std::string> filesRead;
  uint64_t modelHash = 0;
  llvm::StringSet<> namesFound;
  SmallVector<OwningOpRef<ModuleOp>> owners;
  std::vector<SmallVector<ModuleOp>> variantsByTarget;
};

} // namespace

LogicalResult compile(const CompileOptions &options, MLIRContext &context) {
  ExtentScope extents;
  return Compilation(options, context).run();
}

} // namespace ingot
