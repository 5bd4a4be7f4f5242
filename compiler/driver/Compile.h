// All that ingot-compile does.
#pragma once

#include "codegen/package/Package.h"
#include "codegen/target/Target.h"
#include "compiler/import/common/ImportOptions.h"

namespace ingot {

struct CompileOptions {
  enum class Emit { Artifact, Cpp, PlatformIo, Static, Shared, OpenCl, Dot, Parameters, Json };

  /// One function of the result. Entries share their weights, and their state by name.
  struct Entry {
    std::string model;
    ImportOptions import;
    /// Each is "INPUT=OUTPUT".
    std::vector<std::string> state;
    /// Patterns for the outputs that are left out.
    std::vector<std::string> dropped;
  };

  std::string model, output;
  /// A model without --entry has one, with no name.
  std::vector<Entry> entries;
  /// With named entries: the names and pairs that flags give, each of which some entry must have.
  std::vector<std::string> namesGiven;
  /// Named dimensions and their extents. Each combination is one variant for each target.
  std::vector<std::pair<std::string, Shape>> dims;
  /// Named dimensions that stay open, within these bounds.
  std::vector<std::pair<std::string, IntRange>> ranges;
  /// The extents of open dimensions that schedules and the report are made for.
  std::vector<std::pair<std::string, int64_t>> typicals;
  bool roundsAsMicro = false;
  /// Whether a model of a whole signal becomes one of a block.
  bool streams = false;
  /// Each is "NAME=VALUES", or a file of saved state.
  std::vector<std::string> initialState;
  /// For `Emit::Parameters`: the model whose values are written.
  std::string valuesFrom;
  /// Whether a model with floats passes over a CPU level that would take subnormals for zero.
  bool keepsSubnormals = false;
  /// The kinds of GPU that get code, beside the OpenCL target's own.
  SmallVector<const GpuProfile *> otherGpus;
  /// In order of preference.
  SmallVector<Target, 0> targets;
  Emit emit = Emit::Artifact;
  Toolchain toolchain;
  LibraryOptions library;
  /// If not empty, gets a Make rule that lists the files that the output depends on.
  std::string depfile;
  bool depfileIsForCmake = false;
  /// The compiler's own path, which is one of them.
  std::string executable;
  /// If not empty, where to write a page that describes the result.
  std::string report;
  /// If not empty: a tuning file to read, and where to list the decisions that one may change.
  std::string tuning, schedules;
  bool showsProgress = false;
  int stagesFile = -1;
  /// If set, gets a line of sizes for each target.
  raw_ostream *statistics = nullptr;

  bool emitsSources() const { return emit == Emit::Cpp || emit == Emit::PlatformIo; }
  bool emitsLibrary() const {
    return emitsSources() || emit == Emit::Static || emit == Emit::Shared;
  }
};

/// Writes the output, or reports why not as diagnostics and leaves the file system as it was.
LogicalResult compile(const CompileOptions &options, MLIRContext &context);

} // namespace ingot
