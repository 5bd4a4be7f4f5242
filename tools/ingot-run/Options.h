#pragma once

#include "Elements.h"
#include "ingot/runtime.hpp"

#include <map>
#include <optional>

namespace ingot::run {

/// The command line. A file that was not named is empty.
struct Options {
  std::string artifact;

  /// An archive for each run of the series.
  std::vector<std::string> inputs, outputs;
  std::string loadState;
  /// Each is FILE or NAME=FILE.
  std::vector<std::string> inputFiles, outputFiles;
  std::vector<std::pair<std::string, Shape>> inputShapes;
  std::map<std::string, int64_t> dims;
  uint32_t seed = 0;
  bool steps = false, quantize = false, raw = false;

  std::string labels, taps, saveState;
  bool dequantize = false;
  size_t top = 0;

  size_t threads = 1;
  std::optional<std::string> entry, variant, device, openClLibrary, cacheDirectory;

  std::optional<double> benchSeconds;
  bool json = false, resident = false, profile = false;
  std::string trace;

  bool info = false, listDevices = false;
  /// For --help and --version, all that is to be printed.
  std::string answer;

  /// It points into this object.
  SessionOptions session() const;

  bool hasInputs() const { return !inputs.empty() || !inputFiles.empty(); }
  bool hasOutputs() const { return !outputs.empty() || !outputFiles.empty(); }
  bool wantsTiming() const { return benchSeconds || profile || !trace.empty(); }
  bool wantsResults() const {
    return !wantsTiming() || hasOutputs() || top || !taps.empty() || !saveState.empty();
  }
};

Options parseOptions(int argc, const char *const *argv);

} // namespace ingot::run
