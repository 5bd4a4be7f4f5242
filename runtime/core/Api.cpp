// The C API: checks pointers, and forwards to the classes behind the handles.
#include "core/Session.h"
#include "opencl/Device.h"
#include "opencl/Fork.h"

#include <algorithm>

using namespace ingot::runtime;

// The handles are never defined, only cast.
static Model *unwrap(ingot_model *model) { return reinterpret_cast<Model *>(model); }
static Session *unwrap(ingot_session *session) { return reinterpret_cast<Session *>(session); }

/// Reads options that were compiled against an older or a newer header.
static Status readOptions(const ingot_session_options *given, ingot_session_options &options) {
  options = ingot_session_default_options();
  if (!given)
    return INGOT_OK;
  constexpr size_t firstSize = offsetof(ingot_session_options, opencl_queue) + sizeof(void *);
  if (given->struct_size < firstSize)
    return fail(INGOT_INVALID_ARGUMENT, "options must start as ingot_session_default_options()");
  const Bytes bytes(reinterpret_cast<const uint8_t *>(given), given->struct_size);
  const size_t known = std::min(bytes.size(), sizeof options);
  if (std::any_of(bytes.begin() + ptrdiff_t(known), bytes.end(), [](uint8_t b) { return b != 0; }))
    return fail(INGOT_UNSUPPORTED, "an option that is set needs a newer runtime");
  memcpy(&options, given, known);
  return INGOT_OK;
}

static Status checkRunFlags(uint32_t flags) {
  if (flags & ~uint32_t(INGOT_RUN_SAME_INPUTS | INGOT_RUN_NO_OUTPUTS))
    return fail(INGOT_UNSUPPORTED, "the run flags %#x need a newer runtime", flags);
  return INGOT_OK;
}

[[gnu::cold]] static Status refuseSession(const char *function, const ingot_session *session) {
  return session
             ? fail(INGOT_BUSY, "%s: a run was started: call ingot_session_wait first", function)
             : fail(INGOT_INVALID_ARGUMENT, "%s: session is null", function);
}

#define INGOT_REQUIRE_IDLE(session)                                                                \
  do {                                                                                             \
    if (!(session) || unwrap(session)->isBusy())                                                   \
      return refuseSession(__func__, session);                                                     \
  } while (false)

const char *ingot_version() { return INGOT_VERSION; }

ingot_status ingot_model_open_file(const char *path, ingot_model **model) {
  INGOT_REQUIRE(model);
  *model = nullptr;
  INGOT_REQUIRE(path);
  std::unique_ptr<Model> opened;
  INGOT_TRY(allocate(opened));
  INGOT_TRY(opened->openFile(path));
  *model = reinterpret_cast<ingot_model *>(opened.release());
  return INGOT_OK;
}

ingot_status ingot_model_open_memory(const void *data, size_t size, ingot_model **model) {
  INGOT_REQUIRE(model);
  *model = nullptr;
  INGOT_REQUIRE(data);
  std::unique_ptr<Model> opened;
  INGOT_TRY(allocate(opened));
  INGOT_TRY(opened->openMemory({static_cast<const uint8_t *>(data), size}));
  *model = reinterpret_cast<ingot_model *>(opened.release());
  return INGOT_OK;
}

void ingot_model_close(ingot_model *model) {
  if (model)
    unwrap(model)->release();
}

const ingot_model_info *ingot_model_get_info(const ingot_model *model) {
  return model ? &reinterpret_cast<const Model *>(model)->info() : nullptr;
}

ingot_status ingot_session_open(ingot_model *model, const ingot_session_options *options,
                                ingot_session **session) {
  INGOT_REQUIRE(session);
  *session = nullptr;
  INGOT_REQUIRE(model);
  ingot_session_options complete;
  INGOT_TRY(readOptions(options, complete));
  std::unique_ptr<Session> opened;
  INGOT_TRY(allocate(opened, *unwrap(model)));
  INGOT_TRY(opened->open(complete));
  *session = reinterpret_cast<ingot_session *>(opened.release());
  return INGOT_OK;
}

void ingot_session_close(ingot_session *session) { delete unwrap(session); }

const ingot_session_info *ingot_session_get_info(const ingot_session *session) {
  return session ? &reinterpret_cast<const Session *>(session)->info() : nullptr;
}

ingot_status ingot_session_select_entry(ingot_session *session, const char *name) {
  INGOT_REQUIRE_IDLE(session);
  INGOT_REQUIRE(name);
  return unwrap(session)->selectEntry(name);
}

ingot_status ingot_session_set_input_shapes(ingot_session *session, const ingot_shape *shapes,
                                            size_t count) {
  INGOT_REQUIRE_IDLE(session);
  if (count)
    INGOT_REQUIRE(shapes);
  for (size_t i = 0; i < count; ++i)
    if (shapes[i].rank)
      INGOT_REQUIRE(shapes[i].extents);
  return unwrap(session)->setInputShapes({shapes, count});
}

ingot_status ingot_session_set_steps(ingot_session *session, size_t steps) {
  INGOT_REQUIRE_IDLE(session);
  unwrap(session)->setSteps(steps);
  return INGOT_OK;
}

ingot_status ingot_session_bind_input(ingot_session *session, size_t index, const void *data,
                                      size_t bytes) {
  INGOT_REQUIRE_IDLE(session);
  return unwrap(session)->bind(Role::Input, index,
                               {.data = const_cast<void *>(data), .bytes = bytes});
}

ingot_status ingot_session_bind_output(ingot_session *session, size_t index, void *data,
                                       size_t bytes) {
  INGOT_REQUIRE_IDLE(session);
  return unwrap(session)->bind(Role::Output, index, {.data = data, .bytes = bytes});
}

ingot_status ingot_session_bind_opencl_input(ingot_session *session, size_t index, cl_mem buffer) {
  INGOT_REQUIRE_IDLE(session);
  INGOT_REQUIRE(buffer);
  return unwrap(session)->bind(Role::Input, index, {.device = buffer});
}

ingot_status ingot_session_bind_opencl_output(ingot_session *session, size_t index, cl_mem buffer) {
  INGOT_REQUIRE_IDLE(session);
  INGOT_REQUIRE(buffer);
  return unwrap(session)->bind(Role::Output, index, {.device = buffer});
}

ingot_status ingot_session_run(ingot_session *session) {
  INGOT_REQUIRE_IDLE(session);
  return unwrap(session)->run(0);
}

ingot_status ingot_session_run_with_flags(ingot_session *session, uint32_t flags) {
  INGOT_REQUIRE_IDLE(session);
  INGOT_TRY(checkRunFlags(flags));
  return unwrap(session)->run(flags);
}

ingot_status ingot_session_get_output(ingot_session *session, size_t index, const void **data) {
  INGOT_REQUIRE_IDLE(session);
  INGOT_REQUIRE(data);
  return unwrap(session)->findOutput(index, *data);
}

ingot_status ingot_session_start(ingot_session *session, uint32_t flags, ingot_done_fn done,
                                 void *context) {
  INGOT_REQUIRE_IDLE(session);
  INGOT_TRY(checkRunFlags(flags));
  return unwrap(session)->start(flags, done, context);
}

ingot_status ingot_session_wait(ingot_session *session) {
  INGOT_REQUIRE(session);
  return unwrap(session)->wait();
}

ingot_status ingot_session_reset(ingot_session *session) {
  INGOT_REQUIRE_IDLE(session);
  return unwrap(session)->reset();
}

ingot_status ingot_session_get_length(ingot_session *session, const char *dimension,
                                      int64_t *length) {
  INGOT_REQUIRE_IDLE(session);
  INGOT_REQUIRE(length);
  return unwrap(session)->readLength(dimension, *length);
}

ingot_status ingot_session_truncate(ingot_session *session, const char *dimension, int64_t length) {
  INGOT_REQUIRE_IDLE(session);
  return unwrap(session)->truncate(dimension, length);
}

ingot_status ingot_session_set_seed(ingot_session *session, uint64_t seed) {
  INGOT_REQUIRE_IDLE(session);
  return unwrap(session)->setSeed(seed);
}

ingot_status ingot_session_save_state(ingot_session *session, void *data, size_t bytes) {
  INGOT_REQUIRE_IDLE(session);
  INGOT_REQUIRE(data);
  return unwrap(session)->saveState({static_cast<uint8_t *>(data), bytes});
}

ingot_status ingot_session_restore_state(ingot_session *session, const void *data, size_t bytes) {
  INGOT_REQUIRE_IDLE(session);
  INGOT_REQUIRE(data);
  return unwrap(session)->restoreState({static_cast<const uint8_t *>(data), bytes});
}

static Parameters &parametersOf(const ingot_session *session) {
  return reinterpret_cast<const Session *>(session)->parameters();
}

ingot_status ingot_session_prepare(const ingot_session *session, const ingot_array *arrays,
                                   size_t count, void *memory) {
  INGOT_REQUIRE(session);
  static constexpr ingot_array none{};
  return parametersOf(session).prepare(arrays ? arrays : &none, nullptr, arrays ? count : 0,
                                       memory);
}

ingot_status ingot_session_prepare_file(const ingot_session *session, const void *data,
                                        size_t bytes, void *memory) {
  INGOT_REQUIRE(session);
  return parametersOf(session).prepare(nullptr, data, bytes, memory);
}

ingot_status ingot_session_set_parameters(ingot_session *session, const void *memory) {
  INGOT_REQUIRE(session);
  return parametersOf(session).offer(memory);
}

const void *ingot_session_get_parameters(const ingot_session *session) {
  return session ? parametersOf(session).inUse() : nullptr;
}

ingot_status ingot_list_devices(const char *opencl_library, ingot_device_fn visit, void *context) {
  INGOT_REQUIRE(visit);
  INGOT_TRY(opencl::claimForThisProcess());
  return opencl::listDevices(opencl_library, visit, context);
}
