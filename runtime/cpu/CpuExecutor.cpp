#include "cpu/CpuExecutor.h"

#include "cpu/Host.h"
#include "cpu/ThreadPool.h"
#include "os/Clock.h"
#include "os/Library.h"

namespace ingot::runtime {

Status checkHost(const format::NativeCode &code) {
  if (code.abi_version() == 0 || code.abi_version() > INGOT_ABI_VERSION)
    return fail(INGOT_UNSUPPORTED, "its code has ABI version %u, and this runtime calls up to %d",
                code.abi_version(), INGOT_ABI_VERSION);
  if (code.architecture()->string_view() != hostArchitecture())
    return fail(INGOT_UNSUPPORTED, "its code is for %s, and this CPU is %s",
                code.architecture()->c_str(), hostArchitecture());
  Status status = INGOT_OK;
  for (const flatbuffers::String *feature : *code.features())
    if (!hostHasFeature(feature->c_str()))
      status = fail(INGOT_UNSUPPORTED, "%s %s", status ? ingot_last_error() : "this CPU lacks",
                    feature->c_str());
  return status;
}

namespace {

struct NativeLibrary : SharedResource, LibraryInMemory {};

/// A task for the caller's pool, whose threads have floating-point modes of their own.
struct TaskInMode {
  ingot_task_fn task;
  void *closure;
  uint64_t floatMode;

  static void run(void *argument, int32_t begin, int32_t end) {
    const auto &self = *static_cast<TaskInMode *>(argument);
    const uint64_t own = getFloatMode();
    setFloatMode(self.floatMode);
    self.task(self.closure, begin, end);
    setFloatMode(own);
  }
};

class CpuExecutor final : public Executor {
public:
  Status open(const ExecutorRequest &request) {
    INGOT_TRY(codes.allocate(request.variants.size()));
    for (size_t i = 0; i < codes.size(); ++i)
      INGOT_TRY(codes[i].load(request.model, request.model.variant(*request.variants[i])));
    // Only a model with one variant for each level has either.
    kept = static_cast<const ingot_kept_state *>(codes[0].library->find(INGOT_STATE_SYMBOL));
    if (const auto *table = static_cast<const ingot_parameter_table *>(
            codes[0].library->find(INGOT_PARAMETERS_SYMBOL))) {
      parameters.open(table, codes[0].weights);
      request.info.parameter_count = table->count;
      request.info.parameters = table->parameters;
      request.info.parameter_bytes = table->bytes;
    }
    INGOT_TRY(state.allocate(kept ? kept->bytes : request.model.info().state_bytes));
    INGOT_TRY(arena.reserve(request.arenaBytes()));
    // The page faults come now, rather than in the first run. Open extents may never need them all.
    if (!request.variants.front()->is_open || kept)
      std::fill_n(arena.data(), arena.size(), 0);
    call.state = state.data();
    call.arena = arena.data();
    call.context = this;
    request.info.device = "CPU";
    return installHooks(request.options);
  }

  Status prepare(size_t variant, const Bindings &bindings) override {
    entry = codes[variant].entry;
    call.weights = codes[variant].weights;
    call.inputs = bindings.inputs();
    call.outputs = bindings.outputs();
    return INGOT_OK;
  }

  Status run(uint32_t) override {
    if (profile) [[unlikely]] {
      elapsed = 0;
      kernelStart = nowInNanoseconds();
    }
    call.parameters = parameters.take();
    return checkEntryStatus(entry(&call));
  }

  const format::Sizes *sizeProgram(size_t variant) const override { return codes[variant].sizes; }

  Status runStage(const Stage &stage, uint32_t flags) override {
    INGOT_TRY(arena.reserve(stage.arenaBytes, stage.keptBytes));
    call.arena = arena.data();
    call.sizes = stage.sizes.data();
    call.stage = stage.number;
    return stage.number == 0 ? run(flags) : checkEntryStatus(entry(&call));
  }

  Status readArena(size_t offset, int64_t &value) override {
    copyBytes(&value, arena.data() + offset, sizeof value);
    return INGOT_OK;
  }

  Status readState(std::span<uint8_t> part, size_t offset) override {
    if (kept)
      kept->transfer(state.data(), part.data(), offset, part.size(), false);
    else
      copyBytes(part.data(), state.data() + offset, part.size());
    return INGOT_OK;
  }

  Status writeState(Bytes part, size_t offset) override {
    if (kept)
      kept->transfer(state.data(), const_cast<uint8_t *>(part.data()), offset, part.size(), true);
    else
      copyBytes(state.data() + offset, part.data(), part.size());
    return INGOT_OK;
  }

private:
  struct Code {
    const NativeLibrary *library = nullptr;
    ingot_entry_fn entry = nullptr;
    const void *weights = nullptr;
    const format::Sizes *sizes = nullptr;

    Status load(Model &model, const format::Variant &variant) {
      const format::NativeCode &code = *variant.code_as_NativeCode();
      INGOT_TRY(checkHost(code));

      INGOT_TRY(model.share(library, &code, nullptr, model.blob(code.object())));
      entry = reinterpret_cast<ingot_entry_fn>(library->find(INGOT_ENTRY_SYMBOL));
      if (!entry)
        return fail(INGOT_BAD_DATA, "the model's code does not export " INGOT_ENTRY_SYMBOL);
      weights = model.blob(variant.weights()).data();
      sizes = code.sizes();
      return INGOT_OK;
    }
  };

  Status installHooks(const ingot_session_options &options) {
    profile = options.profile;
    profileContext = options.profile_context;
    if (profile)
      call.trace = trace;
    callersPool = options.parallel_for;
    callersPoolContext = options.parallel_context;
    if (callersPool)
      call.parallel_for = parallelForOnCallersPool;
    if (callersPool || options.threads <= 1)
      return INGOT_OK;
    call.parallel_for = parallelFor;
    INGOT_TRY(allocate(pool));
    return pool->start(options.threads);
  }

  static void parallelFor(void *context, ingot_task_fn task, void *closure, int32_t count) {
    static_cast<CpuExecutor *>(context)->pool->parallelFor(task, closure, count);
  }

  static void parallelForOnCallersPool(void *context, ingot_task_fn task, void *closure,
                                       int32_t count) {
    const auto &self = *static_cast<CpuExecutor *>(context);
    TaskInMode wrapped{task, closure, getFloatMode()};
    self.callersPool(self.callersPoolContext, TaskInMode::run, &wrapped, count);
  }

  static void trace(void *context, const char *kernel, const char *operators) {
    auto &self = *static_cast<CpuExecutor *>(context);
    const ingot_kernel_event event{operators, kernel, nowInNanoseconds() - self.kernelStart,
                                   self.elapsed};
    self.elapsed += event.nanoseconds;
    self.profile(self.profileContext, &event);
    // Read again, so that the callback's time is not charged to the next kernel.
    self.kernelStart = nowInNanoseconds();
  }

  Array<Code> codes;
  const ingot_kept_state *kept = nullptr;
  ingot_entry_fn entry = nullptr;
  ingot_call call{};
  Array<uint8_t> state;
  GrowingMemory arena;
  std::unique_ptr<ThreadPool> pool;
  ingot_parallel_for_fn callersPool = nullptr;
  void *callersPoolContext = nullptr;
  ingot_profile_fn profile = nullptr;
  void *profileContext = nullptr;
  uint64_t kernelStart = 0, elapsed = 0;
};

} // namespace

Status openCpuExecutor(const ExecutorRequest &request, std::unique_ptr<Executor> &result) {
  return openExecutor<CpuExecutor>(request, result);
}

} // namespace ingot::runtime
