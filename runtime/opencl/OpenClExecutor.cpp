#include "opencl/OpenClExecutor.h"

#include "cpu/CpuExecutor.h"
#include "opencl/Plan.h"
#include "opencl/Resources.h"

#include <algorithm>
#include <cinttypes>

namespace ingot::runtime {
namespace {

using namespace opencl;

uint32_t largestGroup(const Commands &commands) {
  uint32_t largest = 0;
  for (const format::Command *command : commands) {
    if (const format::Repeat *repeat = command->action_as_Repeat())
      largest = std::max(largest, largestGroup(*repeat->body()));
    else if (const format::Launch *launch = command->action_as_Launch())
      largest = std::max(largest, launch->group_size());
  }
  return largest;
}

/// The checks that need no build, which may take seconds.
Status checkDevice(const Device &device, const format::OpenClCode &code) {
  const char *name = device.name.data();
  if (const uint32_t items = largestGroup(*code.plan()); items > device.maxGroupSize)
    return fail(INGOT_UNSUPPORTED, "it needs work-groups of %u items, and %s allows %zu", items,
                name, device.maxGroupSize);
  if (code.local_bytes() > device.localBytes)
    return fail(INGOT_UNSUPPORTED, "it needs %u bytes of local memory, and %s has %" PRIu64,
                code.local_bytes(), name, uint64_t(device.localBytes));
  if (code.needs_exact_division() && !device.hasExactDivision)
    return fail(INGOT_UNSUPPORTED,
                "it needs correctly rounded roots, which %s lacks: compile the model again", name);
  return INGOT_OK;
}

/// A device that the CPU emulates is slower than native code. So if some comes later in the
/// artifact, it is taken only when the caller asks for it.
DeviceRank leastRank(const ExecutorRequest &request) {
  const ingot_session_options &options = request.options;
  if (options.variant || (options.device && *options.device) || options.opencl_context)
    return DeviceRank::Any;
  const Model &model = request.model;
  for (size_t i = model.indexOf(*request.variants.front()); i < model.info().variant_count; ++i) {
    const ingot_variant_info &later = *model.info().variants[i];
    const format::NativeCode *code = model.variant(later).code_as_NativeCode();
    if (code && strcmp(later.target, "cpu") == 0 && checkHost(*code) == INGOT_OK)
      return DeviceRank::Accelerator;
  }
  return DeviceRank::Any;
}

class OpenClExecutor final : public Executor {
public:
  Status open(const ExecutorRequest &request) {
    INGOT_TRY(queue.open(request.options, leastRank(request), request.info.context_nanoseconds));
    const Context &context = queue.context();
    request.info.device = context.device.name.data();
    request.info.opencl_context = context.get();
    request.info.opencl_queue = queue.get();

    stateBytes = request.model.info().state_bytes;
    INGOT_TRY(context.createBuffer(state, CL_MEM_READ_WRITE, stateBytes, "the state"));
    arenaBytes = request.arenaBytes();
    INGOT_TRY(context.createBuffer(arena, CL_MEM_READ_WRITE, arenaBytes, "the arena"));
    INGOT_TRY(status.open(queue, CL_MEM_READ_WRITE, sizeof report, "the status"));
    profile = request.options.profile;
    profileContext = request.options.profile_context;
    INGOT_TRY(variants.allocate(request.variants.size()));
    for (size_t i = 0; i < variants.size(); ++i)
      INGOT_TRY(openVariant(variants[i], *request.variants[i], request));
    return INGOT_OK;
  }

  Status prepare(size_t variant, const Bindings &bindings) override {
    current = &variants[variant];
    deviceHasInputs = false;
    hasOneStep = bindings.steps() == 1;
    INGOT_TRY(current->buffers.ports.follow(bindings, current->needsRebinding));
    return rebind();
  }

  Status run(uint32_t flags) override {
    return runStage({.number = 0, .isLast = true, .sizes = {}, .arenaBytes = 0, .keptBytes = 0},
                    flags);
  }

  const format::Sizes *sizeProgram(size_t variant) const override {
    return variants[variant].sizeProgram;
  }

  Status readArena(size_t offset, int64_t &value) override {
    return queue.finish(queue.read(arena.get(), &value, sizeof value, offset));
  }

  Status runStage(const Stage &stage, uint32_t flags) override {
    if (stage.arenaBytes > arenaBytes)
      INGOT_TRY(growArena(stage));
    const bool upload = stage.number == 0 && (!(flags & INGOT_RUN_SAME_INPUTS) || !deviceHasInputs);
    const bool download = stage.isLast && !(flags & INGOT_RUN_NO_OUTPUTS);
    const bool clearStatus = !std::exchange(statusIsClear, false);
    deviceHasInputs = false;
    INGOT_TRY(queue.finish(enqueueRun(stage, upload, download, clearStatus)));
    deviceHasInputs = hasOneStep;
    if (download)
      current->buffers.ports.completeDownloads();
    if (!current->plan.canFail()) {
      statusIsClear = !clearStatus;
      return current->plan.report(profile, profileContext);
    }
    status.completeDownload(&report);
    statusIsClear = report.status == INGOT_ENTRY_OK;
    INGOT_TRY(current->plan.report(profile, profileContext));
    return checkEntryStatus(report.status);
  }

  Status readState(std::span<uint8_t> part, size_t offset) override {
    return queue.finish(queue.read(state.get(), part.data(), part.size(), offset));
  }

  Status writeState(Bytes part, size_t offset) override {
    return queue.finish(queue.write(state.get(), part.data(), part.size(), offset));
  }

  Status describeDeviceBuffer(Role role, Binding &binding) const override {
    return describeLentBuffer(queue.context(), role, binding);
  }

private:
  /// The space `Status`.
  struct Report {
    int32_t status, unused;
    uint64_t turns;
  };

  struct Variant {
    Buffers buffers;
    Plan plan;
    const format::Sizes *sizeProgram = nullptr;
    TransferBuffer sizes;
    bool needsRebinding = false;
  };

  Status rebind() {
    if (current->needsRebinding)
      INGOT_TRY(current->plan.rebind(current->buffers));
    current->needsRebinding = false;
    return INGOT_OK;
  }

  Status growArena(const Stage &stage) {
    const size_t bytes =
        std::max(stage.arenaBytes, std::min<size_t>(arenaBytes + arenaBytes / 2, INT32_MAX));
    BufferHandle larger;
    INGOT_TRY(queue.context().createBuffer(larger, CL_MEM_READ_WRITE, bytes, "the arena"));
    INGOT_TRY(queue.finish(queue.copy(arena.get(), 0, larger.get(), 0, stage.keptBytes)));
    arena.swap(larger);
    arenaBytes = bytes;
    for (Variant &variant : variants) {
      variant.buffers.arena = arena.get();
      variant.needsRebinding = true;
    }
    return rebind();
  }

  Status openVariant(Variant &opened, const ingot_variant_info &info,
                     const ExecutorRequest &request) {
    Context &context = queue.context();
    const format::Variant &variant = request.model.variant(info);
    Buffers &buffers = opened.buffers;
    INGOT_TRY(buffers.ports.open(queue, info));

    buffers.state = state.get();
    buffers.arena = arena.get();
    buffers.status = status.get();

    // First the code that is named for the device, and then the rest.
    const format::OpenClCode &first = *variant.code_as_OpenClCode();
    const uint32_t count = 1 + (first.others() ? first.others()->size() : 0);
    Status outcome = INGOT_UNSUPPORTED;
    for (uint32_t i = 0; i < 2 * count && outcome == INGOT_UNSUPPORTED; ++i) {
      const format::OpenClCode &code = i % count ? *first.others()->Get(i % count - 1) : first;
      const char *device = textOrEmpty(code.device());
      const bool isNamed =
          (*device && strstr(context.device.name.data(), device)) ||
          (code.nvidia_capability() && context.device.nvidiaCapability >= code.nvidia_capability());
      if (isNamed == (i < count))
        outcome = openCode(opened, code, variant.weights(), request);
    }
    return outcome;
  }

  Status openCode(Variant &opened, const format::OpenClCode &code, uint32_t weightsBlob,
                  const ExecutorRequest &request) {
    Model &model = request.model;
    Context &context = queue.context();
    INGOT_TRY(checkDevice(context.device, code));
    const Program *program = nullptr;
    INGOT_TRY(model.share(program, &code, &context, context, code, request));
    const Weights *weights = nullptr;
    INGOT_TRY(model.share(weights, model.artifact().blobs()->Get(weightsBlob), &context, queue,
                          model, weightsBlob));
    opened.buffers.weights = weights->get();
    if ((opened.sizeProgram = code.sizes())) {
      INGOT_TRY(opened.sizes.open(queue, CL_MEM_READ_ONLY, code.sizes()->slots() * sizeof(int64_t),
                                  "the sizes"));
      opened.buffers.sizes = opened.sizes.get();
    }
    return opened.plan.open(queue, *code.plan(), program->get(), opened.buffers,
                            profile != nullptr);
  }

  Status enqueueRun(const Stage &stage, bool upload, bool download, bool clearStatus) {
    static constexpr Report clear{INGOT_ENTRY_OK, 0, 0};
    Plan &plan = current->plan;
    if (plan.canFail() && clearStatus)
      INGOT_TRY(status.startUpload(&clear));
    if (upload)
      INGOT_TRY(current->buffers.ports.startUploads());
    if (!stage.sizes.empty())
      INGOT_TRY(current->sizes.startUpload(stage.sizes.data()));
    INGOT_TRY(plan.enqueue(stage.number, stage.sizes.data()));
    if (stage.isLast)
      INGOT_TRY(current->buffers.ports.startDownloads(download));
    return plan.canFail() ? status.startDownload(&report) : INGOT_OK;
  }

  Queue queue;
  BufferHandle state, arena;
  TransferBuffer status;
  Array<Variant> variants;
  Variant *current = nullptr;
  size_t stateBytes = 0, arenaBytes = 0;
  Report report{};
  /// Kernels write the status word only when they fail, so it seldom needs clearing.
  bool statusIsClear = false;
  bool deviceHasInputs = false, hasOneStep = true;
  ingot_profile_fn profile = nullptr;
  void *profileContext = nullptr;
};

} // namespace

Status openOpenClExecutor(const ExecutorRequest &request, std::unique_ptr<Executor> &result) {
  return openExecutor<OpenClExecutor>(request, result);
}

} // namespace ingot::runtime
