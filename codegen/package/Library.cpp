// A model library: headers, a source that defines their functions, and either sources of kernels or
// an artifact for the runtime.
#include "codegen/generate/Program.h"
#include "codegen/package/Description.h"
#include "codegen/package/Sources.h"
#include "codegen/print/Languages.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Support/xxhash.h"

namespace ingot {
namespace {

using llvm::formatv;
using llvm::json::Array;
using llvm::json::Object;

/// Constants, each stored once, and linked only where some code needs it.
class Blobs {
public:
  explicit Blobs(StringRef library) : library(library) {}

  /// Returns a C++ expression for the bytes, which exist under the preprocessor's `condition`.
  std::string add(ArrayRef<char> data, const std::string &condition = "1") {
    StringRef bytes(data.data(), data.size());
    if (bytes.empty())
      return "nullptr";
    auto known = llvm::find_if(blobs, [&](const Blob &blob) { return bytesOf(blob) == bytes; });
    if (known != blobs.end()) {
      if (known->condition != condition)
        known->condition += " || " + condition;
      return known->symbol;
    }
    all += bytes;
    return addEntry(all.size() - bytes.size(), condition);
  }

  /// As `add`, without a copy.
  std::string addFirst(std::string bytes) {
    all = std::move(bytes);
    return addEntry(0, "1");
  }

  /// Makes room, since growing would hold two copies for a moment.
  void reserve(size_t more) { all.reserve(all.size() + more); }

  Array describe(bool asArrays) const {
    Array described;
    for (const Blob &blob : blobs)
      described.push_back(Object{{"symbol", blob.symbol},
                                 {"condition", blob.condition},
                                 {"offset", std::to_string(blob.offset)},
                                 {"size", std::to_string(blob.size)},
                                 {"array", asArrays ? initializer(bytesOf(blob)) : ""}});
    return described;
  }

  std::string takeFile() { return std::move(all); }

private:
  struct Blob {
    std::string symbol, condition;
    size_t offset, size;
  };

  /// For the bytes from `offset` on.
  std::string addEntry(size_t offset, const std::string &condition) {
    StringRef bytes = StringRef(all).drop_front(offset);
    // With the hash in the source, a build system that knows nothing of .incbin sees new weights.
    blobs.push_back({formatv("{0}_bytes_{1:x-16}", library, llvm::xxh3_64bits(bytes)), condition,
                     offset, bytes.size()});
    return blobs.back().symbol;
  }

  StringRef bytesOf(const Blob &blob) const {
    return StringRef(all).substr(blob.offset, blob.size);
  }

  static std::string initializer(StringRef bytes) {
    constexpr size_t perLine = 24;
    std::string text;
    llvm::raw_string_ostream out(text);
    for (auto [i, byte] : llvm::enumerate(bytes.bytes()))
      out << (i % perLine ? "" : "\n") << unsigned{byte} << ",";
    return "{" + text + "}";
  }

  StringRef library;
  std::vector<Blob> blobs;
  std::string all;
};

class LibraryWriter {
public:
  LibraryWriter(ArrayRef<ModuleOp> variants, const LibraryOptions &options,
                const Toolchain &toolchain)
      : variants(variants), options(options), toolchain(toolchain), blobs(options.name) {
    for (ModuleOp variant : variants) {
      Target target = cantFail(targetOf(variant));
      if (targets.empty() || targets.back().label() != target.label())
        targets.push_back(target);
    }
    data = describeLibrary(variants, shapesOf(0), options);
  }

  FailureOr<std::vector<OutputFile>> write(LibraryForm form) {
    files.resize(1);
    if (failed(options.usesRuntime ? addArtifact() : addKernels()))
      return failure();
    data["blobs"] = blobs.describe(options.weightsAsArray);
    if (!options.weightsAsArray) {
      // An assembler looks in the working folder first, where --emit=cpp may have left old weights.
      const char *ending = form == LibraryForm::Sources ? ".weights" : ".built.weights";
      files.push_back({options.name + ending, blobs.takeFile()});
      data["file"] = files.back().path;
    }
    llvm::json::Value finished(std::move(data));
    std::vector<OutputFile> headers{{options.name + ".h", render("model.h", finished)},
                                    {options.name + ".hpp", render("model.hpp", finished)}};
    files.front() = {options.name + ".cpp", render("model.cpp", finished)};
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
  InFlightDiagnostic error() const {
    return emitError(UnknownLoc::get(variants.front()->getContext()));
  }

  ArrayRef<ModuleOp> shapesOf(size_t target) const {
    size_t count = variants.size() / targets.size();
    return variants.slice(target * count, count);
  }

  LogicalResult addArtifact() {
    FailureOr<std::string> artifact = buildArtifact(variants, toolchain);
    if (failed(artifact))
      return failure();
    data["artifactBytes"] = std::to_string(artifact->size());
    data["artifact"] = blobs.addFirst(std::move(*artifact));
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

  static std::string runnable(const Target &target) {
    if (target.features.empty())
      return "true";
    auto test = [](StringRef feature) { return ("cpu.has(\"" + feature + "\")").str(); };
    return formatv("!{0} || ({1})", architectureMacro(target),
                   llvm::join(llvm::map_range(target.features, test), " && "));
  }

  LogicalResult addKernels() {
    std::vector<char> state = interfaceOf(variants.front()).initialState();
    Array levels;
    for (auto [i, target] : llvm::enumerate(targets)) {
      std::vector<ScopedVariant> scoped;
      Array scopes;
      for (ModuleOp shapes : shapesOf(i)) {
        scoped.push_back({shapes, formatv("{0}_{1}{2}", options.name, snakeCase(target.label()),
                                          shapesSuffix(shapes))});
        scopes.push_back(Object{{"scope", scoped.back().scope}});
      }
      // Shares that differ by at most one, and add up.
      FailureOr<std::vector<std::string>> sources =
          printSources(scoped, (options.parts + i) / targets.size());
      if (failed(sources))
        return failure();
      std::string condition = conditionOf(target);
      for (const std::string &source : *sources)
        addPart(target, condition, source);
      ElementBytes weights(shapesOf(i).front()->getAttrOfType<ElementsAttr>(program::weights));
      blobs.reserve(weights.bytes().size() + state.size());
      levels.push_back(Object{{"target", target.label()},
                              {"condition", condition},
                              {"runnable", runnable(target)},
                              {"weights", blobs.add(weights.bytes(), condition)},
                              {"scopes", std::move(scopes)}});
    }
    data["levels"] = std::move(levels);
    if (llvm::any_of(state, [](char byte) { return byte != 0; }))
      data["initialState"] = blobs.add(state);
    else
      data["stateStartsAtZero"] = !state.empty();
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
    if (form == LibraryForm::Static)
      return buildStaticLibrary(toolchain, request, options.name);
    request.flags = {"-D" + StringRef(options.name).upper() + "_BUILD_SHARED"};
    if (options.usesRuntime)
      request.linkFlags = {"-L" + toolchain.libraryFolder, "-l:libingot_runtime.a", "-pthread",
                           "-ldl"};
    return buildSharedLibrary(toolchain, request, options.name);
  }

  ArrayRef<ModuleOp> variants;
  const LibraryOptions &options;
  const Toolchain &toolchain;
  SmallVector<Target, 0> targets;
  Blobs blobs;
  Object data;
  std::vector<OutputFile> files;
};

} // namespace

std::string partName(StringRef library, size_t number) {
  return formatv("{0}.part{1}.cpp", library, number);
}

FailureOr<std::vector<OutputFile>> buildLibrary(ArrayRef<ModuleOp> variants, LibraryForm form,
                                                const LibraryOptions &options,
                                                const Toolchain &toolchain) {
  return LibraryWriter(variants, options, toolchain).write(form);
}

} // namespace ingot
