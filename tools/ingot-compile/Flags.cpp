#include "tools/ingot-compile/Flags.h"

#include "codegen/generate/Names.h"
#include "tools/Version.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

namespace ingot {
namespace {

namespace cl = llvm::cl;
using Emit = CompileOptions::Emit;

constexpr const char *overview = R"(Compiles a TFLite, ONNX, Arm NN or MLIR model ahead of time.

  ingot-compile model.tflite -o model.ingot
  ingot-compile model.tflite -o model.ingot --target=opencl,cpu
  ingot-compile model.tflite --emit=cpp --name=kws -o generated/
)";

enum class Engine : uint8_t { LiteRt, Micro };

struct Flags {
  cl::OptionCategory category{"Ingot options"};
  cl::cat all{category};
  cl::opt<std::string> model{cl::Positional, cl::Required, cl::desc("MODEL"), all};
  cl::opt<std::string> output{"o", cl::Required, cl::value_desc("path"), all,
                              cl::desc("The file to write, or for a library the folder")};
  cl::opt<Emit> emit{
      "emit", cl::desc("What to write"), all,
      cl::values(clEnumValN(Emit::Artifact, "artifact", "An .ingot file (default)"),
                 clEnumValN(Emit::Cpp, "cpp", "Sources for your own toolchain"),
                 clEnumValN(Emit::PlatformIo, "platformio", "The sources, as a PlatformIO library"),
                 clEnumValN(Emit::Static, "static", "A static library, with headers"),
                 clEnumValN(Emit::Shared, "shared", "A shared library, with headers"),
                 clEnumValN(Emit::Parameters, "parameters",
                            "The values of --parameter, to load at run time"),
                 clEnumValN(Emit::Json, "json", "The ports and metadata that the file declares"),
                 clEnumValN(Emit::Dot, "dot", "The operators and kernels, for Graphviz"),
                 clEnumValN(Emit::OpenCl, "opencl", "The OpenCL kernels, to read"))};
  cl::list<std::string> targets{
      "target", cl::CommaSeparated, cl::value_desc("list"), all,
      cl::desc("cpu (default), opencl or reference; several in order of preference")};
  cl::list<std::string> cpus{
      "cpu", cl::CommaSeparated, cl::value_desc("list"), all,
      cl::desc(
          "native (default), generic, scalar, x86-64, x86-64-v3[+vnni], "
          "x86-64-v4[+vnni|+bf16|+amx], wasm32, or an Arm core such as cortex-m4; of several, the "
          "best that the CPU has runs")};
  cl::list<std::string> gpus{
      "gpu", cl::CommaSeparated, cl::value_desc("list"), all,
      cl::desc(
          "desktop and nvidia (default), mali or adreno; of several, each device takes its own")};
  cl::opt<bool> keepsSubnormals{
      "keep-subnormals", all,
      cl::desc("Uses Helium and ARMv7's NEON only for models without floats")};
  cl::opt<std::string> ram{"ram", cl::value_desc("bytes"), all,
                           cl::desc("The most that state and arena may take, as in 48K")};
  cl::opt<Engine> rounding{
      "rounding", all, cl::desc("Whose integer results to equal"),
      cl::values(clEnumValN(Engine::LiteRt, "litert", "LiteRT's reference kernels (default)"),
                 clEnumValN(Engine::Micro, "micro", "TFLite Micro's"))};
  cl::opt<std::string> cxx{"cxx", cl::value_desc("compiler"), all,
                           cl::desc("The C++ compiler (default: Clang if present)")};
  cl::list<std::string> cxxFlags{"cxx-flag", cl::value_desc("flag"), all,
                                 cl::desc("One more argument for the C++ compiler")};
  cl::opt<unsigned> jobs{"jobs", cl::value_desc("count"), all,
                         cl::desc("C++ compilers to run at once (default: one for each core)")};
  cl::opt<std::string> name{"name", cl::value_desc("identifier"), all,
                            cl::desc("Names a library's files and functions")};
  cl::opt<std::string> weights{"weights", cl::init("incbin"), cl::value_desc("incbin|array"), all,
                               cl::desc("How a library holds the weights")};
  cl::opt<unsigned> parts{"parts", cl::value_desc("count"), all,
                          cl::desc("How many sources hold a library's kernels (default: by size)")};
  cl::opt<bool> withRuntime{
      "with-runtime", all,
      cl::desc("Makes a library that calls the runtime, as one for opencl does")};
  cl::opt<std::string> depfile{"depfile", cl::value_desc("path"), all,
                               cl::desc("Writes the output's dependencies there, as a Make rule")};
  cl::opt<bool> forCmake{"depfile-for-cmake", cl::Hidden, all,
                         cl::desc("Spells the depfile's paths as CMake reads them")};
  cl::opt<std::string> signature{"signature", cl::value_desc("key"), all,
                                 cl::desc("Which of a TFLite model's signatures to compile")};
  cl::list<std::string> entries{"entry", cl::value_desc("name[=file]"), all,
                                cl::desc("Adds a function that shares weights and state; NAME: "
                                         "before a flag's value limits it to that")};
  cl::list<std::string> shapes{
      "input-shape", cl::value_desc("name=1,224,224,3"), all,
      cl::desc("Gives an input another shape; LOW..HIGH leaves an extent open")};
  cl::list<std::string> dims{
      "dim", cl::value_desc("name=16,64"), all,
      cl::desc("Fixes a named dimension, or bounds it as LOW..HIGH; a list gives a variant each")};
  cl::list<std::string> typicals{
      "typical", cl::value_desc("name=128"), all,
      cl::desc("The extent of an open dimension that schedules and the report are made for")};
  cl::list<std::string> values{"input-value", cl::value_desc("name=16000"), all,
                               cl::desc("Binds an input to a constant")};
  cl::list<std::string> state{
      "state", cl::value_desc("input=output"), all,
      cl::desc("Keeps an output as the next run's input; a * in both names pairs many")};
  cl::list<std::string> initialState{
      "initial-state", cl::value_desc("file|name=1,2"), all,
      cl::desc("Starts from state that ingot-run has saved, or gives one state its first values")};
  cl::opt<bool> streams{"stream", all,
                        cl::desc("Makes a causal model take its open dimension a block at a time")};
  cl::list<std::string> parameters{
      "parameter", cl::value_desc("name"), all,
      cl::desc("Leaves weights replaceable at run time; a * is any text")};
  cl::opt<std::string> valuesFrom{
      "from", cl::value_desc("model"), all,
      cl::desc("For --emit=parameters: another model of this architecture")};
  cl::list<std::string> dropped{
      "drop-output", cl::value_desc("name"), all,
      cl::desc("Leaves out an output and the work for it; a * is any text")};
  cl::opt<std::string> precision{"precision", cl::init("fp32"), cl::value_desc("fp32|fp16|bf16"),
                                 all,
                                 cl::desc("fp16 stores weights, and on GPUs activations, as half; "
                                          "bf16 lets x86 multiply in bfloat16")};
  cl::opt<std::string> report{
      "report", cl::value_desc("file.html"), all,
      cl::desc("Also writes a page of the graph, the arena and the kernels")};
  cl::opt<std::string> tuning{"tuning", cl::value_desc("file"), all,
                              cl::desc("Takes schedules from a file that ingot-tune wrote")};
  cl::opt<std::string> schedules{
      "schedules", cl::value_desc("file.json"), all,
      cl::desc("Also lists the schedules that a tuning file can choose")};
  cl::opt<int> stagesFile{"stages-fd", cl::Hidden, cl::init(-1), all,
                          cl::desc("Writes a line for each stage to this file descriptor")};
  cl::opt<bool> taps{"taps", cl::desc("Keeps each operator's results, for debugging"), all};
  cl::opt<bool> statistics{"summary",
                           cl::desc("Prints the number of kernels and the memory needed"), all};
};

/// Reads NAME=1..4,224,224,3. A range with no upper end is as good as unbounded.
std::optional<std::pair<std::string, SmallVector<IntRange>>> readExtents(StringRef flag) {
  auto [name, text] = flag.rsplit('=');
  SmallVector<StringRef> extents;
  if (!text.empty())
    text.split(extents, ',');
  SmallVector<IntRange> ranges;
  auto isBad = [&](StringRef extent) {
    auto [low, high] = extent.contains("..") ? extent.split("..") : std::pair(extent, extent);
    IntRange &range = ranges.emplace_back(IntRange{0, INT32_MAX});
    return low.trim().getAsInteger(10, range.min) ||
           (!high.trim().empty() && high.trim().getAsInteger(10, range.max)) || range.min < 0 ||
           range.max < range.min || (range.min != range.max && range.max > INT32_MAX);
  };
  if (!flag.contains('=') || llvm::any_of(extents, isBad))
    return std::nullopt;
  return std::pair(name.str(), ranges);
}

llvm::Error readDims(const Flags &flags, CompileOptions &options) {
  constexpr size_t mostShapes = 64;
  size_t shapes = 1;
  for (StringRef flag : flags.typicals) {
    auto dim = readExtents(flag);
    if (!dim || dim->second.size() != 1 || dim->second[0].min != dim->second[0].max ||
        dim->second[0].min == 0)
      return llvm::createStringError("--typical takes NAME=128, not '" + flag + "'");
    options.typicals.emplace_back(dim->first, dim->second[0].min);
  }
  llvm::StringSet<> names;
  for (StringRef flag : flags.dims) {
    auto dim = readExtents(flag);
    bool isRange = flag.rsplit('=').second.contains("..");
    if (!dim || dim->second.empty() || (isRange && dim->second.size() > 1))
      return llvm::createStringError("--dim takes NAME=16, NAME=16,64,256 or NAME=1..512, not '" +
                                     flag + "'");
    if (!names.insert(dim->first).second)
      return llvm::createStringError("--dim gives '" + dim->first +
                                     "' twice: list its extents in one flag");
    if (IntRange range = dim->second.front(); range.min != range.max) {
      options.ranges.emplace_back(dim->first, range);
      continue;
    }
    Shape extents = llvm::map_to_vector(dim->second, std::mem_fn(&IntRange::min));
    if ((shapes *= extents.size()) > mostShapes)
      return llvm::createStringError("--dim asks for more than " + Twine(mostShapes) + " shapes");
    if (llvm::any_of(extents, [&](Extent extent) { return llvm::count(extents, extent) > 1; }))
      return llvm::createStringError("--dim=" + flag + " repeats an extent");
    options.dims.emplace_back(dim->first, extents);
  }
  return llvm::Error::success();
}

/// Takes the flags that are for every entry, and those that start with this one's name.
llvm::Error readInputs(const Flags &flags, CompileOptions &options, CompileOptions::Entry &entry) {
  auto own = [&](const cl::list<std::string> &all, bool isWhole) {
    SmallVector<StringRef> taken;
    for (StringRef flag : all) {
      auto [prefix, text] = flag.split(':');
      bool isLimited =
          !prefix.empty() && llvm::any_of(options.entries, [&, name = prefix](const auto &other) {
            return other.import.entry == name;
          });
      if (!isLimited || prefix == entry.import.entry)
        taken.push_back(isLimited ? text : flag);
      if (!entry.import.entry.empty())
        options.namesGiven.emplace_back(isWhole ? flag : flag.rsplit('=').first);
    }
    return taken;
  };
  for (StringRef flag : own(flags.shapes, false)) {
    auto shape = readExtents(flag);
    if (!shape)
      return llvm::createStringError(
          "--input-shape takes NAME=1,224,224,3, with LOW..HIGH for an open extent, not '" + flag +
          "'");
    entry.import.inputShapes.push_back(std::move(*shape));
  }
  for (StringRef flag : own(flags.values, false)) {
    auto [name, text] = flag.rsplit('=');
    if (text.empty())
      return llvm::createStringError("--input-value takes NAME=VALUE, not '" + flag + "'");
    entry.import.inputValues.emplace_back(name, text);
  }
  for (StringRef flag : own(flags.state, true)) {
    if (!flag.contains('='))
      return llvm::createStringError("--state takes INPUT=OUTPUT, not '" + flag + "'");
    entry.state.emplace_back(flag);
  }
  for (StringRef flag : own(flags.dropped, true))
    entry.dropped.emplace_back(flag);
  return llvm::Error::success();
}

llvm::Error readEntries(const Flags &flags, CompileOptions &options) {
  llvm::StringSet<> names;
  for (StringRef flag : flags.entries) {
    auto [name, file] = flag.split('=');
    if (name.empty() || !llvm::all_of(name, [](char c) { return llvm::isAlnum(c) || c == '_'; }) ||
        !names.insert(snakeCase(name)).second)
      return llvm::createStringError(
          "--entry takes NAME or NAME=FILE, with a new name of letters, digits and '_', not '" +
          flag + "'");
    options.entries.push_back({file.empty() ? options.model : file.str(), {}, {}, {}});
    options.entries.back().import.entry = name;
  }
  if (names.empty())
    options.entries.push_back({options.model, {}, {}, {}});
  if (llvm::none_of(options.entries,
                    [&](const auto &entry) { return entry.model == options.model; }))
    return llvm::createStringError("'" + options.model +
                                   "' is no entry's model: add an --entry=NAME without a file");
  for (const auto &[name, extents] : options.dims) {
    if (!names.empty() && extents.size() > 1)
      return llvm::createStringError("with --entry, --dim=" + name +
                                     " takes one extent or a range, not a list");
    if (!names.empty())
      options.namesGiven.push_back(name);
  }
  for (CompileOptions::Entry &entry : options.entries) {
    entry.import.signature = flags.signature;
    entry.import.taps = flags.taps;
    entry.import.parameters.assign(flags.parameters.begin(), flags.parameters.end());
    if (llvm::Error error = readInputs(flags, options, entry))
      return error;
  }
  return llvm::Error::success();
}

llvm::Error readTargets(const Flags &flags, CompileOptions &options) {
  auto orElse = [](const cl::list<std::string> &list, const char *standard) {
    return list.empty() ? std::vector<std::string>{standard}
                        : std::vector(list.begin(), list.end());
  };
  auto names = orElse(flags.targets, flags.emit == Emit::OpenCl ? "opencl" : "cpu");
  auto cpus = orElse(flags.cpus, "");
  SetVector<const GpuProfile *> gpus;
  for (const std::string &name : orElse(flags.gpus, "")) {
    llvm::Expected<Target> target = Target::parse("opencl", name);
    if (!target)
      return target.takeError();
    gpus.insert(target->gpu);
  }
  gpus.insert_range(llvm::make_pointer_range(gpuProfiles().take_back(2)));
  // Tuning is for the first kind alone, so no other may take its devices.
  if (flags.gpus.empty() && flags.tuning.empty() && flags.schedules.empty())
    gpus.insert(llvm::find_if(gpuProfiles(), std::mem_fn(&GpuProfile::hasMma)));
  auto precision = llvm::StringSwitch<std::optional<Precision>>(flags.precision)
                       .Case("fp32", Precision::Fp32)
                       .Case("fp16", Precision::Fp16)
                       .Case("bf16", Precision::Bf16)
                       .Default(std::nullopt);
  if (!precision)
    return llvm::createStringError("--precision takes fp32, fp16 or bf16, not '" + flags.precision +
                                   "'");
  if (flags.emit != Emit::OpenCl && flags.emit != Emit::Dot)
    options.otherGpus.assign(gpus.begin() + 1, gpus.end());
  // A mistyped level is an error even if no target uses it.
  if (llvm::Error error = Target::parseLists({"cpu"}, cpus, "", *precision).takeError())
    return error;
  if (llvm::Error error =
          Target::parseLists(names, cpus, gpus.front()->name, *precision).moveInto(options.targets))
    return error;

  StringRef ram = flags.ram;
  int64_t unit = ram.consume_back_insensitive("k")   ? 1 << 10
                 : ram.consume_back_insensitive("m") ? 1 << 20
                                                     : 1;
  uint32_t count = 0;
  if (flags.ram.getNumOccurrences() && ram.getAsInteger(10, count))
    return llvm::createStringError("--ram takes bytes, as in 50000, 48K or 2M, not '" + flags.ram +
                                   "'");
  for (Target &target : options.targets)
    if (flags.ram.getNumOccurrences())
      target.ramBytes = count * unit;
  if (flags.emit == Emit::OpenCl && names != std::vector<std::string>{"opencl"})
    return llvm::createStringError("--emit=opencl needs --target=opencl alone");
  return llvm::Error::success();
}

llvm::Error checkLibraryName(StringRef name) {
  // The C library's own, and those that they or the generated code include.
  constexpr StringRef systemHeaders =
      "alloca assert complex cpuid ctype elf endian errno features fenv float inttypes limits "
      "locale math pthread sched setjmp signal stdarg stdbool stddef stdint stdio stdlib string "
      "strings time unistd wchar wctype";
  if (name.empty() || !llvm::isAlpha(name.front()) ||
      !llvm::all_of(name, [](char c) { return llvm::isAlnum(c) || c == '_'; }))
    return llvm::createStringError("a library needs a --name that is a C identifier, not '" + name +
                                   "'");
  if (name.split('_').first.equals_insensitive("ingot"))
    return llvm::createStringError("--name must not start with 'ingot', as the runtime's names do");
  if (llvm::is_contained(llvm::split(systemHeaders, ' '), name))
    return llvm::createStringError("--name must not be '" + name +
                                   "': its header would hide the system's <" + name + ".h>");
  return llvm::Error::success();
}

llvm::Error readLibrary(const Flags &flags, CompileOptions &options) {
  constexpr size_t mostParts = 1024;
  bool usesRuntime = flags.withRuntime || llvm::is_contained(flags.targets, "opencl");
  options.library = {flags.name, usesRuntime, flags.weights == "array", flags.parts};
  if (flags.weights != "array" && flags.weights != "incbin")
    return llvm::createStringError("--weights takes incbin or array, not '" + flags.weights + "'");
  if (!options.emitsLibrary())
    return llvm::Error::success();
  if (usesRuntime && flags.taps)
    return llvm::createStringError("--taps does not apply to a library that calls the runtime");
  if (llvm::Error error = checkLibraryName(flags.name))
    return error;
  if (flags.parts.getNumOccurrences() == 0)
    return llvm::Error::success();
  if (usesRuntime)
    return llvm::createStringError("--parts does not apply to a library that calls the runtime");
  // On a CPU with tiles, "native" is two levels only where there are parts for both.
  if (flags.parts < options.targets.size())
    llvm::erase_if(options.targets, [&](const Target &target) {
      return target.hasTiles && !llvm::is_contained(flags.cpus, target.cpu);
    });
  if (flags.parts < options.targets.size() || flags.parts > mostParts)
    return llvm::createStringError("--parts takes from " + Twine(options.targets.size()) +
                                   ", one for each target and CPU level, to " + Twine(mostParts));
  return llvm::Error::success();
}

llvm::Error readStreaming(const Flags &flags, CompileOptions &options) {
  options.streams = flags.streams;
  options.initialState.assign(flags.initialState.begin(), flags.initialState.end());
  options.valuesFrom = flags.valuesFrom;
  bool isOneFunction = flags.entries.empty() && llvm::all_of(options.dims, [](const auto &dim) {
                         return dim.second.size() == 1;
                       });
  if ((flags.streams || !flags.parameters.empty()) && !isOneFunction)
    return llvm::createStringError(
        "--stream and --parameter take no --entry and no list of extents: give --dim a range");
  if (!flags.initialState.empty() && !flags.entries.empty())
    return llvm::createStringError("--initial-state takes no --entry");
  if (flags.streams && flags.taps)
    return llvm::createStringError(
        "--taps does not apply to --stream: compare the model without it");
  if (!flags.parameters.empty() && llvm::any_of(options.targets, std::mem_fn(&Target::gpu)))
    return llvm::createStringError("--parameter is for the cpu and reference targets");
  if (flags.emit == Emit::Parameters ? flags.parameters.empty() : !flags.valuesFrom.empty())
    return llvm::createStringError("--emit=parameters needs the --parameter flags that the model "
                                   "was compiled with, and --from needs --emit=parameters");
  return llvm::Error::success();
}

llvm::Error readFlags(const Flags &flags, CompileOptions &options) {
  options.model = flags.model;
  options.output = flags.output;
  options.emit = flags.emit;

  options.depfile = flags.depfile;
  options.depfileIsForCmake = flags.forCmake;
  StringRef prefix = llvm::sys::path::parent_path(llvm::sys::path::parent_path(options.executable));
  options.toolchain = {flags.cxx,
                       {flags.cxxFlags.begin(), flags.cxxFlags.end()},
                       flags.jobs,
                       (prefix + "/lib").str(),
                       (llvm::sys::path::parent_path(options.executable) + "/python-zig").str()};
  options.roundsAsMicro = flags.rounding == Engine::Micro;
  options.keepsSubnormals = flags.keepsSubnormals;
  options.report = flags.report;
  options.tuning = flags.tuning;
  options.schedules = flags.schedules;

  options.showsProgress = true;
  options.stagesFile = flags.stagesFile;
  if (flags.report.getNumOccurrences() &&
      (options.report.empty() || options.report == options.output))
    return llvm::createStringError("--report needs a file of its own");
  options.statistics = flags.statistics ? &llvm::outs() : nullptr;

  for (auto read : {readTargets, readLibrary, readDims, readStreaming})
    if (llvm::Error error = read(flags, options))
      return error;
  return readEntries(flags, options);
}

} // namespace

std::optional<CompileOptions> parseCommandLine(int argc, char **argv) {
  // LLVM keeps pointers to them.
  static Flags flags;
  setVersionPrinter();
  cl::HideUnrelatedOptions(flags.category);
  if (!cl::ParseCommandLineOptions(argc, argv, overview, &llvm::errs()))
    return std::nullopt;
  CompileOptions options;
  options.executable = llvm::sys::fs::getMainExecutable(argv[0], &flags);
  if (llvm::Error error = readFlags(flags, options)) {
    llvm::errs() << "ingot-compile: error: " << toString(std::move(error)) << "\n";
    return std::nullopt;
  }
  return options;
}

} // namespace ingot
