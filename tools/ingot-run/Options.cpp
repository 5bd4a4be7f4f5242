#include "Options.h"

#include "Error.h"

#include <CLI/CLI.hpp>
#include <charconv>

namespace ingot::run {
namespace {

/// Stricter than CLI11, which takes "010" for 8, and "nan" for a number in any range.
template <typename T>
T parseNumber(std::string_view text, T least, const char *wanted) {
  T value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size() || !std::isfinite(double(value)) ||
      value < least)
    throw UsageError(wanted);
  return value;
}

/// A name may hold '=' itself.
std::pair<std::string, Shape> parseNamedShape(const std::string &text) {
  constexpr const char *wanted = "NAME=1,224,224,3";
  const size_t equals = text.rfind('=');
  if (equals == text.npos)
    throw UsageError(wanted);
  Shape shape;
  for (size_t at = equals; at != text.npos && equals + 1 < text.size(); at = text.find(',', at + 1))
    shape.push_back(
        parseNumber<int64_t>(text.substr(at + 1, text.find(',', at + 1) - at - 1), 0, wanted));
  return {text.substr(0, equals), shape};
}

class Parser : public CLI::App {
public:
  explicit Parser(Options &options)
      : App("Runs a model that ingot-compile has compiled.", "ingot-run") {
    footer("Exit status: 0 on success, 1 for a bad model or input, 2 for bad usage.");
    get_formatter()->column_width(26);
    add_option("MODEL", options.artifact, "An .ingot file")->type_name("");
    set_help_flag("--help", "Print this");
    add_flag_callback("-h", [] { throw CLI::CallForHelp(); })->group("");
    set_version_flag("--version", std::string("ingot-run ") + ingot_version());

    option_defaults()->group("Inputs (random if none is given)");
    archives("--inputs", "IN.npz", options.inputs,
             "Arrays by input name, or arr_0, arr_1... in model order.\nRepeat it for a series of "
             "runs, each with its own shapes");
    files("--input", options.inputFiles,
          "One input, as .npy or raw bytes; without names, in model order");
    flag("--raw", options.raw, "Take each --input as raw bytes, whatever it looks like");
    flag("--quantize", options.quantize,
         "Take real numbers for quantised inputs (raw ones as float32)");
    flag("--steps", options.steps,
         "Every array has one more leading axis: run once for each step,\nkeep the state between "
         "them, and stack the outputs");
    value("--input-shape", "NAME=1,8",
          "The shape of a random or raw input, if the model takes several",
          [&](const std::string &text) { options.inputShapes.push_back(parseNamedShape(text)); });
    value("--dim", "NAME=8", "The extent of an open dimension, likewise",
          [&](const std::string &text) {
            const size_t equals = text.rfind('=');
            options.dims[text.substr(0, equals)] = parseNumber<int64_t>(
                equals == text.npos ? "" : text.substr(equals + 1), 0, "NAME=8");
          });
    number("--seed", "N", options.seed, uint32_t(0), "a whole number below 2^32",
           "Draw other random inputs, and seed random operators");
    file("--load-state", "FILE", options.loadState, "Start from saved state");

    option_defaults()->group("Outputs (their first values are printed if no file is named)");
    archives("--outputs", "OUT.npz", options.outputs,
             "Write all outputs by name; one for each --inputs");
    files("--output", options.outputFiles,
          "Write one output: as .npy if FILE ends so, or else as raw bytes");
    flag("--dequantize", options.dequantize, "Give quantised outputs and taps as float32");
    number("--top", "K", options.top, size_t(1), "a positive whole number",
           "Print the K largest values along each output's last axis");
    file("--labels", "FILE", options.labels,
         "Name them, with a line for each place (implies --top 5)");
    file("--taps", "OUT.npz", options.taps,
         "Write the intermediate tensors of a model compiled with --taps");
    file("--save-state", "FILE", options.saveState, "Write the state after the last step");

    option_defaults()->group("Where to run");
    number("--threads", "N", options.threads, size_t(1), "a positive whole number",
           "CPU threads (default 1)");
    text("--entry", "NAME", options.entry, "Run this of the model's entries (default: the first)");
    text("--variant", "NAME", options.variant,
         "Use only this target (cpu, opencl) or CPU level (x86-64-v3)");
    text("--device", "TEXT", options.device,
         "Use the OpenCL device whose name or platform holds TEXT\n(default: a GPU if there is "
         "one)");
    text("--opencl-library", "FILE", options.openClLibrary,
         "Load this library instead of the system's OpenCL");
    text("--cache-dir", "DIR", options.cacheDirectory,
         "Keep built OpenCL programs here; empty for nowhere\n(default: $INGOT_CACHE_DIR, or "
         "~/.cache/ingot)");

    option_defaults()->group("Timing");
    number("--bench", "SECONDS", options.benchSeconds, 1e-300, "a positive number of seconds",
           "Time whole runs for this long; a series starts from reset state");
    flag("--json", options.json, "Print the result of --bench as JSON");
    flag("--resident", options.resident,
         "Leave the copies to and from an OpenCL device out of --bench");
    flag("--profile", options.profile, "Print the median time of each kernel");
    file("--trace", "OUT.json", options.trace,
         "Write the kernels of a few runs, for Perfetto or chrome://tracing");

    option_defaults()->group("Information");
    flag("--info", options.info, "Describe the model's variants, tensors and memory");
    flag("--list-devices", options.listDevices, "List the OpenCL devices");

    option_defaults()->group("");
    flag("--quantise", options.quantize, "");
    flag("--dequantise", options.dequantize, "");
  }

private:
  void flag(const char *name, bool &field, const char *help) {
    add_flag_callback(name, [&field] { field = true; }, help)->disable_flag_override();
  }

  /// `take` gets the value of each use of the flag, and may throw what the flag takes instead.
  CLI::Option *value(const std::string &name, const char *placeholder, const char *help,
                     const std::function<void(const std::string &)> &take) {
    const auto takeChecked = [=](const std::string &text) {
      if (text.starts_with("--"))
        throw UsageError(name + " needs a value");
      try {
        take(text);
      } catch (const UsageError &wanted) {
        throw UsageError(name + " takes " + wanted.what() + ", not '" + text + "'");
      }
    };
    return add_option(name, CLI::callback_t(), help)
        ->type_name(placeholder)
        ->take_all()
        ->each(takeChecked);
  }

  void text(const char *name, const char *placeholder, std::optional<std::string> &field,
            const char *help) {
    value(name, placeholder, help, [&field](const std::string &text) { field = text; });
  }

  void number(const char *name, const char *placeholder, auto &field, auto least,
              const char *wanted, const char *help) {
    value(name, placeholder, help,
          [=, &field](const std::string &text) { field = parseNumber(text, least, wanted); });
  }

  void file(const char *name, const char *placeholder, std::string &field, const char *help) {
    value(name, placeholder, help, [&field](const std::string &path) {
      if (path.empty() || !std::exchange(field, path).empty())
        throw UsageError(path.empty() ? "a file" : "one file");
    });
  }

  void archives(const char *name, const char *placeholder, std::vector<std::string> &field,
                const char *help) {
    value(name, placeholder, help, [&field](const std::string &path) {
      if (field.emplace_back(path).empty())
        throw UsageError("a file");
    });
  }

  void files(const char *name, std::vector<std::string> &field, const char *help) {
    value(name, "[NAME=]FILE", help, [&field](const std::string &text) {
      if (field.emplace_back(text).empty() || text.ends_with('='))
        throw UsageError("FILE or NAME=FILE");
    });
  }
};

/// A single array may be given where an archive is expected.
void takeSingleArray(std::vector<std::string> &archives, std::vector<std::string> &files) {
  if (files.empty() && archives.size() == 1 && archives[0].ends_with(".npy")) {
    const bool couldBeNamed = archives[0].find('=') != std::string::npos && archives[0][0] != '/';
    files.push_back((couldBeNamed ? "./" : "") + std::exchange(archives, {})[0]);
  }
}

void checkCombination(const Options &options) {
  if (options.artifact.empty())
    throw UsageError("no model was given");
  if ((options.json || options.resident) && !options.benchSeconds)
    throw UsageError("--json and --resident need --bench");
  if (options.json && (options.profile || options.top))
    throw UsageError("--profile and --top print tables, so they cannot go with --json");
  if (!options.taps.empty() && options.benchSeconds)
    throw UsageError("--taps slows every run, so it cannot go with --bench");
  if (!options.inputs.empty() && !options.inputFiles.empty())
    throw UsageError("--inputs and --input cannot go together");
  if (const size_t runs = std::max<size_t>(options.inputs.size(), 1);
      !options.outputs.empty() && options.outputs.size() != runs)
    throw UsageError("give one --outputs for each --inputs");
  if (options.inputs.size() > 1 && (!options.outputFiles.empty() || !options.taps.empty()))
    throw UsageError("--output and --taps hold one run, so they cannot go with several --inputs");
  if (options.steps && !options.hasInputs())
    throw UsageError("--steps needs --inputs or --input");
  if (options.raw && options.inputFiles.empty())
    throw UsageError("--raw needs --input");
  if (!options.loadState.empty() && !options.wantsResults())
    throw UsageError("--load-state does not apply to timing");
}

} // namespace

SessionOptions Options::session() const {
  const auto textOf = [](const std::optional<std::string> &text) {
    return text ? text->c_str() : nullptr;
  };
  SessionOptions options;
  options.threads = threads;
  options.variant = textOf(variant);
  options.device = textOf(device);
  options.opencl_library = textOf(openClLibrary);
  options.cache_directory = textOf(cacheDirectory);
  return options;
}

Options parseOptions(int argc, const char *const *argv) {
  // CLI11 wants them last first, and would give "--cache-dir=" the next word for a value.
  std::vector<std::string> words;
  for (int i = argc - 1; i > 0; --i) {
    std::string word = argv[i];
    if (word.starts_with("--") && word.find('=') == word.size() - 1) {
      word.pop_back();
      words.emplace_back();
    }
    words.push_back(word);
  }
  Options options;
  Parser parser(options);
  try {
    parser.parse(words);
  } catch (const CLI::Success &request) {
    options.answer =
        request.get_name() == "CallForVersion" ? request.what() + std::string("\n") : parser.help();
    return options;
  } catch (const CLI::ParseError &error) {
    throw UsageError(error.what());
  }
  takeSingleArray(options.inputs, options.inputFiles);
  takeSingleArray(options.outputs, options.outputFiles);
  constexpr size_t usualTop = 5;
  if (!options.labels.empty() && !options.top)
    options.top = usualTop;
  if (!options.listDevices)
    checkCombination(options);
  return options;
}

} // namespace ingot::run
