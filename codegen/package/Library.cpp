// A model library: headers, a source that defines their functions, and either sources of kernels or
// an artifact for the runtime.
#include "codegen/generate/Program.h"
#include "codegen/package/Description.h"
#include "codegen/package/Sources.h"
#include "codegen/package/Weights.h"
#include "codegen/print/Languages.h"

#include "llvm/ADT/SetVector.h"

namespace ingot {
namespace {

using llvm::formatv;
using llvm::json::Array;
using llvm::json::Object;

/// Code reaches its constants through 32-bit offsets, which must span the code too.
constexpr size_t mostLinkedBytes = size_t{2032} << 20;

class LibraryWriter {
public:
  LibraryWriter(ArrayRef<ModuleOp> variants, const LibraryOptions &options,
                const Toolchain &toolchain)
      : variants(variants), options(options), toolchain(toolchain), weights(options.name) {
    for (ModuleOp variant : variants) {
      Target target = cantFail(targetOf(variant));
      if (targets.empty() || targets.back().label() != target.label())
        targets.push_back(target);
    }
    data = describeLibrary(variants, shapesOf(0), options);
  }

  FailureOr<std::vector<OutputFile>> write(LibraryForm form) {
    for (ModuleOp variant : variants) {
      if (variant->hasAttr(program::sizes) && variant->hasAttr(program::shapes) &&
          !variant->hasAttr(program::entry) && options.usesRuntime)
        return error() << "a library that calls the runtime cannot have both a list of extents and "
                          "open ones: give each dimension a range, or none";
      if (auto open = variant->getAttrOfType<StringAttr>(program::unbounded);
          open && !options.usesRuntime)
        return error() << "a library without the runtime allocates nothing, so each dimension "
                          "needs a range: add --dim="
                       << open.getValue() << "=LOW..HIGH, or --with-runtime";
    }
    files.resize(1);
    if (failed(options.usesRuntime ? addArtifact() : addKernels()))
      return failure();
    data["weightsMark"] = weightsMark;
    llvm::json::Value finished(std::move(data));
    std::vector<OutputFile> headers{{options.name + ".h", render("model.h", finished)},
                                    {options.name + ".hpp", render("model.hpp", finished)}};
    addMainSource(render("model.cpp", finished));
    llvm::append_range(files, headers);
    addSupportHeaders(files);
    if (form == LibraryForm::Sources)
      return std::move(files);

    llvm::Expected<OutputFile> library = build(form);
    if (!library)
      return error() << toString(library.takeError());
    headers.insert(headers.begin(), std::move(*library));
    addSupportHeaders(headers);
    return headers;
  }

private:
  /// Stands for the weights' definitions, of which Mustache would make several copies.
  static constexpr StringRef weightsMark = "<weights>";

  InFlightDiagnostic error() const {
    return emitError(UnknownLoc::get(variants.front()->getContext()));
  }

  void addMainSource(StringRef text) {
    auto [before, after] = text.split(weightsMark);
    std::string source = before.str();
    // Its assembler cannot include a file.
    bool isWasm = llvm::any_of(targets, [](const Target &t) { return t.architecture == "wasm32"; });
    if (options.weightsAsArray || isWasm || weights.size() == 0)
      weights.defineAsArrays(source);
    else
      files.push_back(std::move(weights).defineFromFile(source));
    source += after;
    files.front() = {options.name + ".cpp", std::move(source)};
  }

  LogicalResult checkLinkable(size_t bytes) const {
    if (bytes <= mostLinkedBytes)
      return success();
    return error() << "the library would hold " << (bytes >> 20) << " MiB of weights, and a linker "
                   << "can place " << (mostLinkedBytes >> 20) << " MiB: "
                   << (targets.size() > 1
                           ? "name fewer CPU levels or targets, as each has its own; "
                           : "")
                   << "use --precision=fp16, or compile an .ingot file and load it at run time";
  }

  ArrayRef<ModuleOp> shapesOf(size_t target) const {
    size_t count = variants.size() / targets.size();
    return variants.slice(target * count, count);
  }

  LogicalResult addArtifact() {
    FailureOr<std::string> artifact = buildArtifact(variants, toolchain);
    if (failed(artifact) || failed(checkLinkable(artifact->size())))
      return failure();
    data["artifactBytes"] = std::to_string(artifact->size());
    data["artifact"] = weights.addFirst(std::move(*artifact));
    return success();
  }

  /// When a target is built: for its own architecture. The last is also built, as portable code,
  /// for one that no target names.
  std::string conditionOf(const Target &target) const {
    if (target.architecture.empty())
      return "1";
    if (&target != &targets.back() ||
        llvm::any_of(targets, [](const Target &other) { return other.architecture.empty(); }))
      return architectureMacro(target);
    llvm::SetVector<StringRef> seen;
    std::string condition;
    for (const Target &other : targets)
      if (other.architecture != target.architecture && seen.insert(other.architecture))
        condition += (condition.empty() ? "!" : " && !") + architectureMacro(other);
    return condition.empty() ? "1" : condition;
  }

  /// Whether its own instructions are built, and not their portable definitions.
  static std::string isNative(const Target &target) {
    if (!target.architecture.empty())
      return architectureMacro(target);
    return llvm::is_contained({"vector.h", "scalar.h", "generic.h"}, target.header)
               ? "true"
               : "INGOT_" + target.header.split('.').first.upper();
  }

  static std::string runnable(const Target &target) {
    if (target.features.empty())
      return "true";
    auto test = [](StringRef feature) { return ("cpu.has(\"" + feature + "\")").str(); };
    return formatv("!{0} || ({1})", architectureMacro(target),
                   llvm::join(llvm::map_range(target.features, test), " && "));
  }

  LogicalResult addKernels() {
    std::vector<char> state = interfaceOf(variants.back()).keptInitialState();
    Array levels;
    llvm::StringMap<size_t> linked;
    for (auto [i, target] : llvm::enumerate(targets)) {
      std::vector<ScopedVariant> scoped;
      for (ModuleOp shapes : shapesOf(i))
        scoped.push_back({shapes, formatv("{0}_{1}{2}", options.name, snakeCase(target.label()),
                                          shapesSuffix(shapes))});
      ModuleOp preparation = preparationOf(scoped.front().module);
      if (preparation)
        scoped.push_back({preparation, scoped.front().scope + "_prepare"});
      // Shares that differ by at most one, and add up.
      FailureOr<std::vector<std::string>> sources =
          printSources(scoped, (options.parts + i) / targets.size());
      if (failed(sources))
        return failure();
      std::string condition = conditionOf(target);
      for (const std::string &source : *sources)
        addPart(target, condition, source);
      Array scopes;
      for (const ScopedVariant &variant : ArrayRef(scoped).drop_back(preparation ? 1 : 0))
        scopes.push_back(Object{{"scope", variant.scope},
                                {"index", scopes.size()},
                                {"sizes", variant.module->hasAttr(program::sizes)
                                              ? llvm::json::Value(describeSizes(variant.module))
                                              : false}});
      ElementBytes own(shapesOf(i).front()->getAttrOfType<ElementsAttr>(program::weights));
      weights.reserve(own.bytes().size() + state.size());
      size_t before = weights.size();
      std::string address = weights.add(own.bytes(), condition);
      // Each architecture links its own levels, and those that are for any.
      linked[target.architecture] += weights.size() - before;
      for (const auto &[architecture, bytes] : linked)
        if (failed(checkLinkable(bytes + (architecture.empty() ? 0 : linked.lookup("")))))
          return failure();
      levels.push_back(Object{{"target", target.label()},
                              {"condition", condition},
                              {"runnable", runnable(target)},
                              {"isNative", isNative(target)},
                              {"weights", address},
                              {"prepareScope", scoped.back().scope},
                              {"scopes", std::move(scopes)}});
    }
    data["levels"] = std::move(levels);
    if (llvm::any_of(state, [](char byte) { return byte != 0; }))
      data["initialState"] = weights.add(state);

    return success();
  }

  void addPart(const Target &target, const std::string &condition, const std::string &source) {
    std::string text = formatv("// Kernels of the model {0} for {1}, generated by Ingot.\n",
                               options.name, target.label());
    if (condition == "1" || source.empty())
      text += source;
    else
      text += "#include \"ingot/platform.h\"\n\n#if " + condition + "\n" + source + "#endif\n";
    files.push_back({partName(options.name, files.size()), std::move(text)});
  }

  llvm::Expected<OutputFile> build(LibraryForm form) const {
    BuildRequest request{files, targets, {}, {}};
    bool isShared = form == LibraryForm::Shared;
    if (isShared)
      request.flags = {"-D" + StringRef(options.name).upper() + "_BUILD_SHARED"};
    if (options.usesRuntime)
      request.linkFlags = {"-L" + toolchain.libraryFolder, "-l:libingot_runtime.a", "-pthread",
                           "-ldl", "-Wl,--exclude-libs,libingot_runtime.a"};
    return buildLibraryFile(toolchain, request, options.name, isShared);
  }

  ArrayRef<ModuleOp> variants;
  const LibraryOptions &options;
  const Toolchain &toolchain;
  SmallVector<Target, 0> targets;
  LibraryWeights weights;
  Object data;
  std::vector<OutputFile> files;
};

} // namespace

std::string platformIoManifest(StringRef library) {
  return render("library.json", Object{{"name", library}});
}

std::string partName(StringRef library, size_t number) {
  return formatv("{0}.part{1}.cpp", library, number);
}

FailureOr<std::vector<OutputFile>> buildLibrary(ArrayRef<ModuleOp> variants, LibraryForm form,
                                                const LibraryOptions &options,
                                                const Toolchain &toolchain) {
  return LibraryWriter(variants, options, toolchain).write(form);
}

} // namespace ingot
