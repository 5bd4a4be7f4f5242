// Fuzzes the compiler's readers. An importer must give a valid module, or an error.
#include "Fuzz.h"
#include "codegen/target/Tuning.h"
#include "compiler/import/armnn/Import.h"
#include "compiler/import/common/OtherFiles.h"
#include "compiler/import/onnx/Import.h"
#include "compiler/import/tflite/Import.h"

#include "mlir/IR/Verifier.h"
#include "llvm/Support/JSON.h"

namespace ingot::fuzz {

template <auto Import>
static void readModel(std::string_view bytes) {
  // A context keeps every attribute that it has seen, and takes a while to make.
  constexpr int usesOfOneContext = 200;
  static std::optional<MLIRContext> context;
  static int uses = 0;
  if (uses++ % usesOfOneContext == 0)
    context.emplace(MLIRContext::Threading::DISABLED);
  ExtentScope extents;
  bool hasError = false;
  ScopedDiagnosticHandler note(&*context, [&](Diagnostic &) { hasError = true; });

  // External data may lie only beside the model, so this keeps the fuzzer from any real file.
  llvm::MemoryBufferRef file(bytes, "no such folder/model");
  (void)explainOtherFile(file);
  ImportOptions options;
  options.taps = bytes.size() % 2 != 0;
  OwningOpRef<ModuleOp> module = Import(file, *context, options);
  if (module ? failed(verify(*module)) : !hasError)
    std::abort();
}

namespace {
struct Schedule {
  std::string text() const { return name; }
  std::string name;
};
} // namespace

/// A file that is taken can only choose among the candidates, and its entries can be reported.
static void readTuning(std::string_view bytes) {
  static MLIRContext context(MLIRContext::Threading::DISABLED);
  llvm::Expected<Tuning> tuning = Tuning::parse(bytes);
  if (!tuning)
    return llvm::consumeError(tuning.takeError());
  tuning->setTarget("opencl");
  auto read = [](ArrayRef<int64_t> numbers) {
    return numbers.empty() ? std::nullopt
                           : std::optional(Schedule{"tiled " + std::to_string(numbers.back())});
  };
  tuning->choose<Schedule>(UnknownLoc::get(&context), "product 8", {{"direct"}, {"tiled 4"}}, read);
  if (!llvm::all_of(tuning->skippedEntries(), [](StringRef m) { return llvm::json::isUTF8(m); }))
    std::abort();
  llvm::cantFail(llvm::json::parse(tuning->decisionsAsJson()));
}

std::map<std::string_view, Reader> readers() {
  return {{"tflite", {readModel<importTflite>, mutateInPlace}},
          {"onnx", {readModel<importOnnx>, mutateMessage}},
          {"armnn", {readModel<importArmnn>, mutateInPlace}},
          {"tuning", {readTuning}}};
}

} // namespace ingot::fuzz
