#include "core/Session.h"

#include "core/SavedState.h"
#include "cpu/CpuExecutor.h"
#include "opencl/Fork.h"
#include "opencl/OpenClExecutor.h"

#include <cinttypes>

namespace ingot::runtime {

Session::~Session() {
  background.stop();
  // A driver would wait for threads that a forked child does not have.
  if (description.opencl_context && generation != processGeneration)
    std::ignore = executor.release();
  executor.reset();
  for (char *reason : skipReasons)
    std::free(reason);
  model.release();
}

Status Session::open(const ingot_session_options &options) {
  INGOT_TRY(skipReasons.allocate(model.info().variant_count));
  INGOT_TRY(group.allocate(model.info().variant_count));
  INGOT_TRY(chooseVariants(options));
  INGOT_TRY(bindings.allocate(opened()));
  INGOT_TRY(sizedVariants.allocate(opened().size()));
  for (size_t i = 0; i < sizedVariants.size(); ++i)
    if (group[i]->is_open)
      INGOT_TRY(sizedVariants[i].open(*group[i], *executor->sizeProgram(i)));
  select(0);
  setSteps(1);
  tap = options.tap;
  tapContext = options.tap_context;
  return INGOT_OK;
}

Status Session::chooseVariants(const ingot_session_options &options) {
  // A fault says more than a variant that merely does not suit this machine.
  Status worst = INGOT_UNSUPPORTED;
  for (size_t i = 0; i < skipReasons.size(); ++i) {
    if (skipReasons[i])
      continue;
    const VariantList variants = gatherShapes(i);
    const Status status = openVariants(variants, options);
    if (status == INGOT_OK)
      return INGOT_OK;
    executor.reset();
    if (worst == INGOT_UNSUPPORTED)
      worst = status;
    for (const ingot_variant_info *variant : variants)
      if (!(skipReasons[model.indexOf(*variant)] = strdup(ingot_last_error())))
        return failToAllocate(strlen(ingot_last_error()));
    // Falling back would hide the caller's mistake.
    if (status == INGOT_INVALID_ARGUMENT)
      return status;
  }
  return failToOpen(worst);
}

/// A variant and its twins for other input shapes.
VariantList Session::gatherShapes(size_t first) {
  const ingot_variant_info *const *all = model.info().variants;
  const format::Code kind = model.variant(*all[first]).code_type();
  size_t count = 0;
  group[count++] = all[first];
  for (size_t i = first + 1; i < group.size(); ++i)
    if (!skipReasons[i] && model.variant(*all[i]).code_type() == kind &&
        addsShapes({group.data(), count}, *all[i]))
      group[count++] = all[i];
  return {group.data(), count};
}

Status Session::openVariants(VariantList variants, const ingot_session_options &options) {
  const ingot_variant_info &first = *variants.front();
  if (options.variant && strcmp(options.variant, first.target) != 0 &&
      strcmp(options.variant, first.cpu) != 0)
    return fail(INGOT_UNSUPPORTED, "only '%s' was asked for", options.variant);

  description = {};
  description.model = &model.info();
  description.skip_reasons = skipReasons.data();
  description.open_count = variants.size();
  description.open_variants = variants.data();
  const ExecutorRequest request{model, variants, options, description};
  switch (model.variant(first).code_type()) {
  case format::Code::NativeCode:
    INGOT_TRY(openCpuExecutor(request, executor));
    break;
  case format::Code::OpenClCode:
    INGOT_TRY(opencl::claimForThisProcess());
    INGOT_TRY(openOpenClExecutor(request, executor));
    break;
  default:
    return fail(INGOT_UNSUPPORTED, "its kind of code needs a newer runtime");
  }
  return reset();
}

Status Session::failToOpen(Status status) const {
  status = fail(status, "no variant of the model can run here");
  for (size_t i = 0; i < skipReasons.size(); ++i) {
    const ingot_variant_info &variant = *model.info().variants[i];
    status = fail(status, "%s\n  %s: %s", ingot_last_error(),
                  *variant.cpu ? variant.cpu : variant.target, skipReasons[i]);
  }
  return status;
}

void Session::select(size_t index) {
  selected = index;
  sized = group[index]->is_open ? &sizedVariants[index] : nullptr;
  description.variant = sized ? &sized->info() : group[index];
  description.variant_index = model.indexOf(*group[index]);
  bindings.setVariant(*description.variant);
  isPrepared = false;
}

Status Session::selectEntry(const char *name) {
  for (size_t i = 0; i < opened().size(); ++i) {
    if (strcmp(group[i]->entry, name) == 0) {
      if (i != selected) {
        select(i);
        bindings.forget();
      }
      return INGOT_OK;
    }
  }
  Status status = fail(INGOT_INVALID_ARGUMENT, "the model has no entry named '%s'", name);
  for (const ingot_variant_info *variant : opened())
    if (*variant->entry)
      status = fail(status, "%s%s '%s'", ingot_last_error(), variant == group[0] ? "; it has" : ",",
                    variant->entry);
  return status;
}

Status Session::setInputShapes(ShapeList shapes) {
  size_t index = 0;
  // An entry has one variant.
  const bool isEntry = *description.variant->entry;
  INGOT_TRY(findShapes(isEntry ? opened().subspan(selected, 1) : opened(), shapes, index));
  if (!isEntry && index != selected)
    select(index);
  isPrepared = isPrepared && !sized;
  return sized ? sized->setInputShapes(shapes) : INGOT_OK;
}

Status Session::findOutput(size_t index, const void *&data) const {
  if (index >= description.variant->output_count)
    return fail(INGOT_INVALID_ARGUMENT, "there is no output %zu: the model has %zu", index,
                description.variant->output_count);
  data = bindings.findOutput(index);
  return INGOT_OK;
}

void Session::setSteps(size_t steps) {
  description.steps = steps;
  bindings.setSteps(steps);
  isPrepared = false;
}

Status Session::bind(Role role, size_t index, Binding binding) {
  if (binding.device) {
    INGOT_TRY(checkProcess());
    INGOT_TRY(executor->describeDeviceBuffer(role, binding));
  }
  INGOT_TRY(bindings.bind(role, index, binding));
  isPrepared = false;
  return INGOT_OK;
}

Status Session::checkProcess() {
  if (description.opencl_context)
    INGOT_TRY(opencl::claimForThisProcess());
  generation = processGeneration;
  return INGOT_OK;
}

Status Session::checkState() {
  INGOT_TRY(checkProcess());
  if (isChangingState && model.info().state_bytes)
    return fail(INGOT_SYSTEM_ERROR, "the process was forked during a run, so the state is half "
                                    "written: reset the session, or restore saved state");
  return INGOT_OK;
}

Status Session::writeState(Bytes part, size_t offset) {
  INGOT_TRY(checkProcess());
  isChangingState = true;
  const Status status = executor->writeState(part, offset);
  isChangingState = false;
  return status;
}

Status Session::reset() {
  if (Bytes initial = model.initialState(); !hasCaches(model.artifact())) {
    INGOT_TRY(writeState(initial));
  } else {
    for (const format::Tensor *tensor : *model.artifact().state()) {
      const size_t bytes = tensor->length() ? 0 : size_t(tensorBytes(*tensor));
      INGOT_TRY(writeState(initial.first(bytes), size_t(tensor->offset())));
      initial = initial.subspan(bytes);
    }
  }
  return seed ? setSeed(seed) : INGOT_OK;
}

Status Session::readLength(const char *dimension, int64_t &length) {
  const format::Tensor *tensor = findLength(model.artifact(), dimension);
  if (!tensor)
    return fail(INGOT_INVALID_ARGUMENT, "the model has no cache%s%s",
                dimension ? " that grows along " : "", dimension ? dimension : "");
  INGOT_TRY(checkState());
  return executor->readState({reinterpret_cast<uint8_t *>(&length), sizeof length},
                             size_t(tensor->offset()));
}

Status Session::truncate(const char *dimension, int64_t length) {
  int64_t rows = 0;
  INGOT_TRY(readLength(dimension, rows));
  if (length < 0 || length > rows)
    return fail(INGOT_INVALID_ARGUMENT,
                "a cache of %" PRId64 " rows cannot be cut back to %" PRId64, rows, length);
  return writeState({reinterpret_cast<const uint8_t *>(&length), sizeof length},
                    size_t(findLength(model.artifact(), dimension)->offset()));
}

Status Session::setSeed(uint64_t value) {
  INGOT_TRY(checkState());
  seed = value;
  const uint64_t seedAndRuns[] = {seed, 0};
  for (const format::Tensor *tensor : *model.artifact().state())
    if (tensor->name()->string_view() == "ingot.random" &&
        tensor->offset() + sizeof seedAndRuns <= model.info().state_bytes)
      return writeState({reinterpret_cast<const uint8_t *>(seedAndRuns), sizeof seedAndRuns},
                        size_t(tensor->offset()));
  return INGOT_OK;
}

Status Session::prepare() {
  INGOT_TRY(checkState());
  if (sized)
    INGOT_TRY(sized->checkShapes());
  INGOT_TRY(bindings.check(!sized || !sized->hasStages()));
  INGOT_TRY(executor->prepare(selected, bindings));
  isPrepared = true;
  return INGOT_OK;
}

Status Session::runSteps(uint32_t flags) {
  const ingot_variant_info &variant = *description.variant;
  const size_t steps = description.steps, taps = tap ? variant.tap_count : 0;
  if (taps)
    flags &= ~uint32_t(INGOT_RUN_NO_OUTPUTS);
  for (size_t step = 0; step < steps; ++step) {
    bindings.seek(step);
    if (const Status status =
            sized ? sized->run(*executor, selected, bindings, flags) : executor->run(flags))
      return steps == 1 ? status : fail(status, "step %zu: %s", step, ingot_last_error());
    for (size_t i = 0; i < taps; ++i)
      tap(tapContext, variant.taps[i], bindings.tap(i));
  }
  return INGOT_OK;
}

Status Session::start(uint32_t flags, ingot_done_fn done, void *context) {
  INGOT_TRY(isPrepared ? checkState() : prepare());
  started = {flags, done, context};
  const auto job = [](void *argument) {
    auto &self = *static_cast<Session *>(argument);
    const Status status = self.run(self.started.flags);
    if (self.started.done)
      self.started.done(self.started.context, status);
    return status;
  };
  return background.start(job, this);
}

Status Session::wait() {
  if (background.hasLostJob())
    isChangingState = true;
  return background.wait();
}

Status Session::saveState(std::span<uint8_t> saved) {
  if (saved.size() != model.info().saved_state_bytes)
    return fail(INGOT_INVALID_ARGUMENT, "saved state takes %zu bytes, not %zu",
                model.info().saved_state_bytes, saved.size());
  INGOT_TRY(checkState());
  const std::span state = saved.subspan(sizeof(SavedStateHeader), model.info().state_bytes);
  if (!hasCaches(model.artifact())) {
    INGOT_TRY(executor->readState(state, 0));
  } else {
    // The rows that are not in use may hold what was cut off, or another conversation.
    std::ranges::fill(state, 0);
    for (const format::Tensor *tensor : *model.artifact().state()) {
      int64_t rows = 1, capacity = 1;
      if (tensor->length()) {
        capacity = tensor->shape()->Get(0);
        INGOT_TRY(readLength(tensor->length()->c_str(), rows));
      }
      const auto bytes =
          size_t(tensorBytes(*tensor) / capacity * std::clamp<int64_t>(rows, 0, capacity));
      INGOT_TRY(executor->readState(state.subspan(size_t(tensor->offset()), bytes),
                                    size_t(tensor->offset())));
    }
  }
  sealSavedState(model.artifact(), saved);
  return INGOT_OK;
}

Status Session::restoreState(Bytes saved) {
  INGOT_TRY(verifySavedState(model.artifact(), model.info().state_bytes, saved));
  return writeState(saved.subspan(sizeof(SavedStateHeader), model.info().state_bytes));
}

} // namespace ingot::runtime
