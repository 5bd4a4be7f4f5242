// The file's layout is described in runtime/core/artifact.fbs.
#include "codegen/generate/Program.h"
#include "codegen/package/Commands.h"
#include "codegen/package/Package.h"
#include "codegen/package/Sources.h"
#include "codegen/print/Languages.h"
#include "dialect/support/Signature.h"
#include "runtime/include/ingot/abi.h"

#include "artifact_generated.h"
#include "codegen/package/Description.h"
#include "runtime/core/SavedState.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/xxhash.h"

namespace ingot {
namespace {

using flatbuffers::Offset;

static_assert(bufferAlignment == INGOT_ALIGNMENT);

format::ElementType elementType(const Port &port) {
  using enum format::ElementType;
  Type type = port.element;
  if (isa<FloatType>(type))
    return type.isF32() ? Float32 : type.isF16() ? Float16 : type.isF64() ? Float64 : BFloat16;
  if (type.isInteger(1))
    return Bool;
  constexpr std::array withSign{Int8, Int16, Int32, Int64}, without{UInt8, UInt16, UInt32, UInt64};
  return (type.isUnsignedInteger() ? without : withSign)[llvm::Log2_64(byteWidth(type))];
}

/// Other code reads none of version 2's fields, and exports nothing more.
bool needsAbi2(ModuleOp module) {
  return module->hasAttr(program::sizes) || preparationOf(module) ||
         interfaceOf(module).hasHistories();
}

/// A shared object that exports the variant's entry point.
FailureOr<Binary> buildNativeCode(ModuleOp module, const Target &target,
                                  const Toolchain &toolchain) {
  std::vector<ScopedVariant> scoped{{module, "model"}};
  if (ModuleOp preparation = preparationOf(module))
    scoped.push_back({preparation, "prepare"});
  FailureOr<std::vector<std::string>> sources = printSources(scoped, 0);
  if (failed(sources))
    return failure();
  std::erase(*sources, "");
  llvm::json::Object data = describeKeptState(interfaceOf(module));
  data["scope"] = scoped.front().scope;
  data["prepareScope"] = scoped.back().scope;
  data["parameters"] = describeParameters(module);
  sources->back() += render("exports", std::move(data));
  std::vector<OutputFile> files;
  for (std::string &source : *sources)
    files.push_back({partName("model", files.size() + 1), std::move(source)});
  addSupportHeaders(files);
  llvm::Expected<Binary> object = buildLoadable(toolchain, {files, target, {}, {}});
  if (!object)
    return emitError(UnknownLoc::get(module.getContext()), toString(object.takeError()));
  return std::move(*object);
}

class ArtifactWriter {
public:
  LogicalResult addVariant(ModuleOp module, const Toolchain &toolchain) {
    Target target = cantFail(targetOf(module));
    bool isNative = target.kind != Target::Kind::OpenCl;
    FailureOr<Offset<void>> code =
        isNative ? nativeCode(module, target, toolchain) : openClCode(module);
    if (failed(code))
      return failure();
    Interface interface = interfaceOf(module);
    auto name = text(target.name());
    auto cpu = text(target.cpu);
    auto label = module->getAttrOfType<StringAttr>(program::entry);
    auto entry = label ? text(label) : 0;
    auto inputs = tensors(interface.inputs);
    auto outputs = tensors(interface.outputs, module.lookupSymbol<func::FuncOp>(signature::entry));
    uint32_t weights = addBlob(ElementBytes(module->getAttrOfType<ElementsAttr>(program::weights)));
    int64_t arenaBytes = 0;
    module.walk([&](ModuleOp code) {
      if (code != preparationOf(module))
        arenaBytes =
            std::max(arenaBytes, code->getAttrOfType<IntegerAttr>(program::arenaBytes).getInt());
    });
    needsVersion2 |= needsAbi2(module) || label;
    arenaBytes = module->hasAttr(program::unbounded) ? 0 : arenaBytes;
    variants.push_back(format::CreateVariant(
        builder, name, cpu, inputs, outputs, weights, arenaBytes,
        isNative ? format::Code::NativeCode : format::Code::OpenClCode, *code, entry));
    return success();
  }

  std::string finish(const Interface &interface, uint32_t fingerprint) {
    uint32_t initialState = addBlob(ElementBytes(interface.initialState()));
    auto producer = text("Ingot " INGOT_VERSION);
    auto places = builder.CreateVectorOfStructs(std::vector<format::Blob>(blobs.size()));
    auto state = tensors(interface.state);
    format::FinishArtifactBuffer(
        builder,
        format::CreateArtifact(builder, /*format_version=*/needsVersion2 ? 2 : 1, producer, places,
                               state, initialState, builder.CreateVector(variants), fingerprint));

    // The blobs' places are known only once the FlatBuffer's size is.
    std::string file(reinterpret_cast<const char *>(builder.GetBufferPointer()), builder.GetSize());
    size_t table = format::GetArtifact(builder.GetBufferPointer())->blobs()->Data() -
                   builder.GetBufferPointer();
    size_t size = file.size() + sizeof(uint64_t);
    for (const ElementBytes &blob : blobs)
      size += blob.bytes().size() + bufferAlignment;
    file.reserve(size);
    for (auto [i, blob] : llvm::enumerate(blobs)) {
      file.resize(llvm::alignTo(file.size(), bufferAlignment));
      format::Blob place(file.size(), blob.bytes().size());
      std::memcpy(&file[table + i * sizeof(place)], &place, sizeof(place));
      file.append(blob.bytes().data(), blob.bytes().size());
    }
    std::array<char, sizeof(uint64_t)> checksum{};
    llvm::support::endian::write64le(checksum.data(), llvm::xxHash64(file));
    file.append(checksum.data(), checksum.size());
    return file;
  }

private:
  Offset<flatbuffers::String> text(StringRef string) { return builder.CreateString(string.str()); }

  uint32_t addBlob(ElementBytes blob) {
    for (auto [i, known] : llvm::enumerate(blobs))
      if (known.bytes() == blob.bytes())
        return i;
    blobs.push_back(std::move(blob));
    return blobs.size() - 1;
  }

  uint32_t addBlob(StringRef bytes) {
    return addBlob(ElementBytes(std::vector<char>(bytes.begin(), bytes.end())));
  }

  /// For outputs, `model` says which are taps.
  Offset<flatbuffers::Vector<Offset<format::Tensor>>> tensors(ArrayRef<Port> ports,
                                                              func::FuncOp model = {}) {
    std::vector<Offset<format::Tensor>> all;
    for (const Port &port : ports) {
      auto name = text(port.name);
      auto tap =
          model ? model.getResultAttrOfType<StringAttr>(all.size(), signature::tap) : nullptr;
      auto operators = tap ? text(tap) : 0;
      std::vector<int64_t> shape, least, greatest;
      std::vector<std::string> formulas;
      for (Extent extent : port.shape()) {
        shape.push_back(extent.isOpen() ? -1 : extent.stored());
        least.push_back(std::max<int64_t>(extent.least(), 0));
        greatest.push_back(isBounded(extent) ? extent.greatest() : -1);
        formulas.push_back(extent.text());
      }
      bool hasOpenShape = port.shape().isOpen();
      auto length = port.length.empty() ? 0 : text(port.length);
      auto extents = builder.CreateVector(shape);
      auto texts = hasOpenShape ? builder.CreateVectorOfStrings(formulas) : 0;
      auto lower = hasOpenShape ? builder.CreateVector(least) : 0;
      auto upper = hasOpenShape ? builder.CreateVector(greatest) : 0;
      all.push_back(format::CreateTensor(builder, name, elementType(port), extents,
                                         static_cast<float>(port.scale),
                                         static_cast<int32_t>(port.zeroPoint), port.offset,
                                         operators, texts, lower, upper, length));
    }
    return builder.CreateVector(all);
  }

  Offset<format::Sizes> sizes(ModuleOp module) {
    auto stored = module->getAttrOfType<DictionaryAttr>(program::sizes);
    if (!stored)
      return 0;
    auto program = plan::SizeProgram::from(stored);
    auto steps = builder.CreateVectorOfStructs(
        reinterpret_cast<const format::SizeStep *>(program.steps.data()), program.steps.size() / 4);
    return format::CreateSizes(builder, steps, builder.CreateVectorOfStrings(program.errors),
                               program.slots);
  }

  FailureOr<Offset<void>> nativeCode(ModuleOp module, const Target &target,
                                     const Toolchain &toolchain) {
    FailureOr<Binary> object = buildNativeCode(module, target, toolchain);
    if (failed(object))
      return failure();
    std::vector<std::string> features;
    if (!toolchain.isPortable())
      features.assign(target.features.begin(), target.features.end());
    if (object->architecture == "arm" && !target.exactLevel.empty())
      features.emplace_back("neon");
    auto architecture = text(object->architecture);

    auto program = sizes(module);
    return format::CreateNativeCode(builder, addBlob(object->bytes),
                                    /*abi_version=*/needsAbi2(module) ? 2 : 1, architecture,
                                    builder.CreateVectorOfStrings(features), program)
        .Union();
  }

  FailureOr<Offset<void>> openClCode(ModuleOp module) {
    std::string source;
    llvm::raw_string_ostream out(source);
    if (failed(printOpenCl(module, out)))
      return failure();
    int64_t localBytes = 0;
    for (func::FuncOp function : module.getOps<func::FuncOp>())
      for (kernel::LocalOp op : function.getOps<kernel::LocalOp>())
        localBytes = std::max(localBytes, op.getType().getNumElements());
    std::vector<Offset<format::OpenClCode>> others;
    for (ModuleOp other : module.getOps<ModuleOp>()) {
      FailureOr<Offset<void>> code = openClCode(other);
      if (failed(code))
        return failure();
      others.emplace_back(code->o);
    }
    auto plan = writeCommands(module, builder);
    auto program = sizes(module);
    const GpuProfile &gpu = *cantFail(targetOf(module)).gpu;
    auto device = text(gpu.device);
    return format::CreateOpenClCode(builder, addBlob(source), localBytes,
                                    /*needs_exact_division=*/false, plan,
                                    allowsInexactDivision(module), builder.CreateVector(others),
                                    device, program, gpu.nvidiaCapability)
        .Union();
  }

  flatbuffers::FlatBufferBuilder builder;
  /// The weights are borrowed from the modules.
  std::vector<ElementBytes> blobs;
  std::vector<Offset<format::Variant>> variants;
  bool needsVersion2 = false;
};

} // namespace

llvm::Expected<ArrayRef<char>> readSavedState(const Interface &interface, uint32_t fingerprint,
                                              StringRef file) {
  std::string artifact = ArtifactWriter().finish(interface, fingerprint);
  ArrayRef<uint8_t> saved = llvm::arrayRefFromStringRef(file);
  if (runtime::verifySavedState(*format::GetArtifact(artifact.data()), interface.stateBytes, saved))
    return llvm::createStringError(Twine(ingot_last_error()));
  return ArrayRef(file.data() + sizeof(runtime::SavedStateHeader), interface.stateBytes);
}

FailureOr<std::string> buildArtifact(ArrayRef<ModuleOp> variants, const Toolchain &toolchain) {
  ArtifactWriter writer;
  for (ModuleOp module : variants)
    if (failed(writer.addVariant(module, toolchain)))
      return failure();
  auto fingerprint = variants.back()->getAttrOfType<IntegerAttr>(fingerprintAttribute);
  return writer.finish(interfaceOf(variants.back()), fingerprint ? fingerprint.getInt() : 0);
}

} // namespace ingot
