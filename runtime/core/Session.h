#pragma once

#include "core/Background.h"
#include "core/Executor.h"
#include "core/OpenVariant.h"

namespace ingot::runtime {

/// Chooses the variants, and takes their back end through the steps of each run.
class Session {
public:
  explicit Session(Model &model) : model(model) { model.retain(); }
  ~Session();

  [[nodiscard]] Status open(const ingot_session_options &options);
  const ingot_session_info &info() const { return description; }

  [[nodiscard]] Status selectEntry(const char *name);
  [[nodiscard]] Status setInputShapes(ShapeList shapes);
  void setSteps(size_t steps);
  [[nodiscard]] Status bind(Role role, size_t index, Binding binding);

  [[nodiscard]] Status run(uint32_t flags) {
    if (!isPrepared || isChangingState || generation != processGeneration) [[unlikely]]
      INGOT_TRY(prepare());
    isChangingState = true;
    const Status status =
        description.steps == 1 && !tap && !sized ? executor->run(flags) : runSteps(flags);
    isChangingState = false;
    return status;
  }

  [[nodiscard]] Status findOutput(size_t index, const void *&data) const;
  [[nodiscard]] Status start(uint32_t flags, ingot_done_fn done, void *context);
  [[nodiscard]] Status wait();
  Parameters &parameters() const { return executor->parameters; }
  bool isBusy() const { return background.isBusy(); }

  [[nodiscard]] Status reset();
  [[nodiscard]] Status readLength(const char *dimension, int64_t &length);
  [[nodiscard]] Status truncate(const char *dimension, int64_t length);
  [[nodiscard]] Status setSeed(uint64_t value);
  [[nodiscard]] Status saveState(std::span<uint8_t> saved);
  [[nodiscard]] Status restoreState(Bytes saved);

private:
  Status chooseVariants(const ingot_session_options &options);
  VariantList gatherShapes(size_t first);
  Status openVariants(VariantList variants, const ingot_session_options &options);
  Status failToOpen(Status status) const;
  VariantList opened() const { return {description.open_variants, description.open_count}; }
  void select(size_t index);
  Status checkProcess();
  Status checkState();
  Status writeState(Bytes part, size_t offset = 0);
  Status prepare();
  Status runSteps(uint32_t flags);

  Model &model;
  ingot_session_info description{};
  Array<char *> skipReasons;
  Array<const ingot_variant_info *> group;
  size_t selected = 0;
  /// One for each of the group, used if it has open extents; and the selected one, or null.
  Array<OpenVariant> sizedVariants;
  OpenVariant *sized = nullptr;
  std::unique_ptr<Executor> executor;
  Bindings bindings;
  /// Overlap is only judged at a run, so that a caller can swap two buffers one binding at a time.
  bool isPrepared = false;
  /// A child that finds this set was forked while another thread had half written the state.
  bool isChangingState = false;
  uint32_t generation = processGeneration;
  uint64_t seed = 0;
  ingot_tap_fn tap = nullptr;
  void *tapContext = nullptr;

  Background background;
  struct {
    uint32_t flags;
    ingot_done_fn done;
    void *context;
  } started{};
};

} // namespace ingot::runtime
