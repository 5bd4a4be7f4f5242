// What a session needs from a back end.
#pragma once

#include "core/Bindings.h"
#include "core/Model.h"
#include "core/Parameters.h"

#include <algorithm>

namespace ingot::runtime {

/// What a back end opens an executor from. It may fill in the device's part of `info`.
struct ExecutorRequest {
  Model &model;
  /// One for each set of input shapes. All have the same kind of code.
  VariantList variants;
  const ingot_session_options &options;
  ingot_session_info &info;

  /// Enough for any of the variants.
  size_t arenaBytes() const {
    size_t bytes = 0;
    for (const ingot_variant_info *variant : variants)
      bytes = std::max(bytes, variant->arena_bytes);
    return bytes;
  }
};

/// A stage of a run with open extents.
struct Stage {
  int32_t number;
  bool isLast;
  std::span<const int64_t> sizes;
  /// What it needs of the arena, and what the stage before it has left there.
  size_t arenaBytes, keptBytes;
};

/// Runs a session's variants, and owns their state and arena. All arguments have been checked.
class Executor {
public:
  virtual ~Executor() = default;

  /// Called before the first run, and again after a change to either argument. `variant` counts
  /// among those of the request.
  virtual Status prepare(size_t variant, const Bindings &bindings) = 0;
  /// Runs the step that the bindings stand at.
  virtual Status run(uint32_t flags) = 0;

  /// With open extents, these take the place of `run`.
  virtual const format::Sizes *sizeProgram(size_t variant) const = 0;
  virtual Status runStage(const Stage &stage, uint32_t flags) = 0;
  virtual Status readArena(size_t offset, int64_t &value) = 0;
  virtual Status readState(std::span<uint8_t> part, size_t offset) = 0;
  virtual Status writeState(Bytes part, size_t offset) = 0;

  /// Checks that kernels can use `binding.device`, and fills in the rest of `binding`.
  virtual Status describeDeviceBuffer(Role, Binding &) const {
    return fail(INGOT_INVALID_ARGUMENT, "the session runs on the CPU, so it takes no cl_mem");
  }

  Parameters parameters;
};

template <typename T>
Status openExecutor(const ExecutorRequest &request, std::unique_ptr<Executor> &result) {
  std::unique_ptr<T> executor;
  INGOT_TRY(allocate(executor));
  INGOT_TRY(executor->open(request));
  result = std::move(executor);
  return INGOT_OK;
}

/// Translates an `ingot_entry_status`.
inline Status checkEntryStatus(int32_t status) {
  if (status == INGOT_ENTRY_OK)
    return INGOT_OK;
  if (status == INGOT_ENTRY_BAD_INDEX)
    return fail(INGOT_BAD_INDEX, "an index computed from the inputs is out of range");
  if (status == INGOT_ENTRY_BAD_VALUE)
    return fail(INGOT_BAD_VALUE, "an operator met a value for which it has no result, such as an "
                                 "integer divisor of zero or a quantised root of a negative");
  return fail(INGOT_UNSUPPORTED, "the model failed with the unknown status %d", status);
}

} // namespace ingot::runtime
