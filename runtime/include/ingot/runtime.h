/* Loads and runs .ingot artifacts.
 *
 * A model is an opened artifact, and any number of threads may use it at once. It has one or more
 * variants, each a way to run it on inputs of one shape. A session runs them, and owns its state
 * and scratch memory. Only one thread at a time may use a session.
 *
 * A forked child may use and close the models and CPU sessions that it inherits. It cannot use
 * OpenCL if its parent has: such calls return INGOT_UNSUPPORTED.
 *
 * An artifact holds native code: trust it as you would a shared library.
 *
 * Later releases only add functions, enum values, and fields at the end of structs. The runtime
 * owns every struct that it hands out, so never copy one or step from one to the next. */
#ifndef INGOT_RUNTIME_H
#define INGOT_RUNTIME_H

#include "abi.h"

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The static library hides every symbol, so that two plug-ins can each hold a copy. */
#ifdef INGOT_EXPORT_API
#pragma GCC visibility push(default)
#endif

/* What cl_context, cl_command_queue and cl_mem point to. Only their users need OpenCL's headers. */
struct _cl_context;
struct _cl_command_queue;
struct _cl_mem;

/* ---- Errors and versions ---- */

typedef enum ingot_status {
  INGOT_OK = 0,
  /* A null pointer, an index out of range, or a buffer that is missing or does not fit. */
  INGOT_INVALID_ARGUMENT = 1,
  /* The operating system refused a request, such as to open a file. */
  INGOT_SYSTEM_ERROR = 2,
  /* An artifact or saved state is damaged, or is something else altogether. */
  INGOT_BAD_DATA = 3,
  /* The data is sound, but needs a newer runtime, or another CPU, device or model. */
  INGOT_UNSUPPORTED = 4,
  /* Host or device memory ran out. */
  INGOT_OUT_OF_MEMORY = 5,
  /* An OpenCL call failed. */
  INGOT_DEVICE_ERROR = 6,
  /* The model computed an index out of range from its inputs. Outputs and state are meaningless. */
  INGOT_BAD_INDEX = 7,
  /* The session has a run that was started and not yet waited for. */
  INGOT_BUSY = 8,
  /* An operator met a value for which it has no result, such as an integer divisor of zero or a
     quantised root of a negative. Outputs and state are meaningless. */
  INGOT_BAD_VALUE = 9,
  /* An open extent is out of its range, or is one that the model cannot take. The outputs and the
     state are as they were. */
  INGOT_BAD_SHAPE = 10,
  /* An output with open extents does not fit its buffer. The state is as it was, and the session's
     description of the output says what it needs. */
  INGOT_OUTPUT_TOO_SMALL = 11
} ingot_status;

/* Says why the calling thread's last call failed. Read it before that thread's next call. */
const char *ingot_last_error(void);

/* The runtime's release, such as "1.2.0". */
const char *ingot_version(void);

/* ---- Models ---- */

typedef struct ingot_model ingot_model;

typedef enum ingot_type {
  INGOT_FLOAT32 = 0,
  INGOT_FLOAT16 = 1,
  INGOT_INT8 = 2,
  INGOT_UINT8 = 3,
  INGOT_INT16 = 4,
  INGOT_INT32 = 5,
  INGOT_INT64 = 6,
  /* One byte, 0 or 1. */
  INGOT_BOOL = 7,
  INGOT_UINT16 = 8,
  INGOT_UINT32 = 9,
  INGOT_UINT64 = 10,
  INGOT_FLOAT64 = 11,
  /* The upper half of a float32. */
  INGOT_BFLOAT16 = 12
} ingot_type;

/* The type's name in NumPy, such as "float32", or null if there is no such type. */
const char *ingot_type_name(ingot_type type);

/* The bytes in one element, which is also its alignment, or 0 if there is no such type. */
size_t ingot_type_size(ingot_type type);

/* A dense row-major tensor. */
typedef struct ingot_tensor_info {
  const char *name;
  ingot_type type;
  size_t rank;
  /* An open extent is -1, and `bytes` is then 0. A session's own descriptions fill both in: once it
     has its input shapes, or where they depend on data, after a run. */
  const int64_t *shape;
  size_t bytes;
  /* real = scale * (stored - zero_point). The scale is 0 unless the tensor is quantised. */
  float scale;
  int32_t zero_point;
  /* For a tap, the source operator that computes it; otherwise empty. */
  const char *operators;
  /* Null unless an extent is open. For each axis: a number, a dimension's name or a formula of such
     names; and its bounds, of which the greatest is -1 if there is none. */
  const char *const *formulas;
  const int64_t *least_shape;
  const int64_t *greatest_shape;
  /* Room that is enough for any run, or SIZE_MAX if there is no bound. */
  size_t greatest_bytes;
  /* For state that is a cache, the dimension that counts its rows; otherwise empty. The rows lie
     along the first axis, and `shape` has room for all. */
  const char *length;
} ingot_tensor_info;

typedef struct ingot_variant_info {
  /* "cpu", "reference" or "opencl". */
  const char *target;
  /* The CPU level of native code, such as "x86-64-v3"; otherwise empty. */
  const char *cpu;
  size_t input_count;
  const ingot_tensor_info *const *inputs;
  size_t output_count;
  const ingot_tensor_info *const *outputs;
  /* Constants, which all sessions share. */
  size_t weight_bytes;
  /* Scratch memory, for each session. It is 0 if open extents leave it without a bound. */
  size_t arena_bytes;
  /* The OpenCL kernels that one run enqueues; 0 for native code. */
  uint64_t launches;
  /* The intermediate tensors that `ingot-compile --taps` kept, in the order of their operators. */
  size_t tap_count;
  const ingot_tensor_info *const *taps;
  /* Nonzero if any extent is open, if only that of an intermediate tensor. */
  int32_t is_open;
  /* Which of the model's entries it runs. Empty if the model has no named ones. */
  const char *entry;
} ingot_variant_info;

typedef struct ingot_model_info {
  /* The compiler's name and version. */
  const char *producer;
  uint32_t format_version;
  /* Those for equal input shapes are in order of preference. There is at least one. */
  size_t variant_count;
  const ingot_variant_info *const *variants;
  /* What each session keeps between runs. */
  size_t state_count;
  const ingot_tensor_info *const *state;
  size_t state_bytes;
  /* The size of the buffer that ingot_session_save_state fills. */
  size_t saved_state_bytes;
} ingot_model_info;

/* Reads and verifies an artifact, and loads none of its code. The model keeps a copy, so nothing
   that later happens to the file affects it. On failure `*model` is null. */
ingot_status ingot_model_open_file(const char *path, ingot_model **model);

/* The same for bytes that stay valid and unchanged until the model and its sessions are closed.
   They are used in place if they are aligned to 64, and copied otherwise. */
ingot_status ingot_model_open_memory(const void *data, size_t size, ingot_model **model);

/* Gives up the handle, which may be null. The model lives on until its last session is closed. */
void ingot_model_close(ingot_model *model);

/* Valid for as long as the model lives. Null for a null model. */
const ingot_model_info *ingot_model_get_info(const ingot_model *model);

/* ---- Sessions ---- */

typedef struct ingot_session ingot_session;

/* One execution of one kernel. Each round of a loop reports the same two pointers. */
typedef struct ingot_kernel_event {
  /* The source operators that the kernel computes. */
  const char *operators;
  /* Its name in the generated code. */
  const char *kernel;
  uint64_t nanoseconds;
  /* When it began, from the start of the step's first kernel. */
  uint64_t start_nanoseconds;
} ingot_kernel_event;

typedef void (*ingot_profile_fn)(void *context, const ingot_kernel_event *event);

/* `data` is in host memory, and valid only during the call. */
typedef void (*ingot_tap_fn)(void *context, const ingot_tensor_info *tensor, const void *data);

/* Must call `task` on disjoint ranges that cover [0, count), on any threads, and return when all
   have finished. Results do not depend on how the range is cut. */
typedef void (*ingot_parallel_for_fn)(void *context, ingot_task_fn task, void *closure,
                                      int32_t count);

/* Start from ingot_session_default_options(). Zero is the default of every field but the first. */
typedef struct ingot_session_options {
  /* sizeof(ingot_session_options), by which the runtime knows which fields the caller has. */
  size_t struct_size;
  /* The threads that run native code, the caller's included. 0 means 1. */
  size_t threads;
  /* Considers only the variants whose `target` or `cpu` equals this. */
  const char *variant;
  /* Considers only the OpenCL devices whose name or platform holds this text, in any case. Without
     it, native code is preferred to a device that is the CPU. */
  const char *device;
  /* The OpenCL library to load instead of the system's. */
  const char *opencl_library;
  /* Where to keep built OpenCL programs; empty for nowhere. The default is the first that is set of
     $INGOT_CACHE_DIR, $XDG_CACHE_HOME/ingot and $HOME/.cache/ingot. */
  const char *cache_directory;
  /* Called on the running thread for each kernel, in order, before the run returns. */
  ingot_profile_fn profile;
  void *profile_context;
  /* Called on the running thread after each step, for each of the variant's taps in order. */
  ingot_tap_fn tap;
  void *tap_context;
  /* The caller's thread pool. The session then starts no workers, and ignores `threads`. */
  ingot_parallel_for_fn parallel_for;
  void *parallel_context;
  /* The caller's cl_context, instead of the runtime's. `device` chooses among its devices. */
  struct _cl_context *opencl_context;
  /* The caller's in-order cl_command_queue, which also decides the context and the device. */
  struct _cl_command_queue *opencl_queue;
} ingot_session_options;

static inline ingot_session_options ingot_session_default_options(void) {
  ingot_session_options options;
  memset(&options, 0, sizeof options);
  options.struct_size = sizeof options;
  return options;
}

typedef struct ingot_session_info {
  const ingot_model_info *model;
  /* The variant that the next run uses, and its place among the model's. */
  const ingot_variant_info *variant;
  size_t variant_index;
  /* For each of the model's variants, why it was passed over, or null if it was not. */
  const char *const *skip_reasons;
  /* The OpenCL device's name, or "CPU" for native code. */
  const char *device;
  /* The part of opening the session that went into loading OpenCL and creating its context. */
  uint64_t context_nanoseconds;
  /* Nonzero if opening the session compiled OpenCL source, for want of a cached program. */
  int32_t built_from_source;
  /* The variants that are open, one for each entry or set of input shapes. They share state and
     arena. */
  size_t open_count;
  const ingot_variant_info *const *open_variants;
  /* The steps in a run: see ingot_session_set_steps. */
  size_t steps;
  /* What an OpenCL variant runs on, for making buffers and ordering work; otherwise null. */
  struct _cl_context *opencl_context;
  struct _cl_command_queue *opencl_queue;
  /* The weights that `ingot-compile --parameter` left replaceable, with no data; and the memory
     that ingot_session_prepare fills. */
  size_t parameter_count;
  const ingot_array *parameters;
  size_t parameter_bytes;
} ingot_session_info;

/* Prepares the first variant that this machine can run, and its twins for other input shapes, in
   the model's initial state. `options` may be null, and is not kept; OpenCL objects in it are
   retained. On failure `*session` is null, and the error gives each variant's reason. */
ingot_status ingot_session_open(ingot_model *model, const ingot_session_options *options,
                                ingot_session **session);

/* Waits for a run that was started. `session` may be null. */
void ingot_session_close(ingot_session *session);

/* Valid until the session is closed. Null for a null session. */
const ingot_session_info *ingot_session_get_info(const ingot_session *session);

/* Makes the calls that follow apply to another of the model's entries. A session starts at the
   first. State is kept, and every buffer must be bound again. It neither allocates nor locks. */
ingot_status ingot_session_select_entry(ingot_session *session, const char *name);

/* Unlike the other structs, this one will never grow. */
typedef struct ingot_shape {
  size_t rank;
  const int64_t *extents;
} ingot_shape;

/* Picks the variant that takes inputs of these shapes, given in model order, and gives its open
   dimensions their extents. State is kept. Tensors whose size changes must be bound again. It
   neither allocates nor locks. */
ingot_status ingot_session_set_input_shapes(ingot_session *session, const ingot_shape *shapes,
                                            size_t count);

/* Makes each run take this many steps, 1 at first. Every buffer then holds that many values of its
   tensor, one after another, and must be bound again. State passes from step to step. */
ingot_status ingot_session_set_steps(ingot_session *session, size_t steps);

/* Names the buffer that later runs read or write. It must have exactly the tensor's size for each
   step, be aligned for its type (64 is fastest), and be valid during each run. A refusal keeps the
   old binding.

   With open extents, sizes are checked by the run. An output's buffer may then be larger than it
   needs, or null: see ingot_session_get_output. */
ingot_status ingot_session_bind_input(ingot_session *session, size_t index, const void *data,
                                      size_t bytes);
ingot_status ingot_session_bind_output(ingot_session *session, size_t index, void *data,
                                       size_t bytes);

/* The same with a cl_mem of the session's context, which must be large enough. Kernels use it in
   place, and may read back an output. Work that fills an input must be finished, or be earlier in
   the session's queue. */
ingot_status ingot_session_bind_opencl_input(ingot_session *session, size_t index,
                                             struct _cl_mem *buffer);
ingot_status ingot_session_bind_opencl_output(ingot_session *session, size_t index,
                                              struct _cl_mem *buffer);

/* Runs the model and waits for the outputs. Every tensor that is not empty must be bound, and
   an output may overlap no other buffer. On one CPU thread a run neither allocates nor locks,
   unless a dimension without a range is larger than it has been. */
ingot_status ingot_session_run(ingot_session *session);

/* Where the last run put an output in host memory. If a model with open extents has no buffer for
   one, this is the session's own, which grows as needed and is valid until the next run. */
ingot_status ingot_session_get_output(ingot_session *session, size_t index, const void **data);

/* Copies that a run may leave out. Native code makes none, and ignores these. */
enum ingot_run_flags {
  /* The inputs have not changed since the last run, so the device's copies will do. */
  INGOT_RUN_SAME_INPUTS = 1,
  /* The caller will not read this run's outputs, so they may stay on the device. */
  INGOT_RUN_NO_OUTPUTS = 2
};

ingot_status ingot_session_run_with_flags(ingot_session *session, uint32_t flags);

/* Called on the session's own thread when a run has ended. It may read the outputs and
   ingot_last_error(), but not use or close the session. */
typedef void (*ingot_done_fn)(void *context, ingot_status status);

/* Begins a run on a thread of the session's, and returns at once. `done` may be null. If this
   succeeds, the buffers are in use, and other calls on the session return INGOT_BUSY, until
   ingot_session_wait. */
ingot_status ingot_session_start(ingot_session *session, uint32_t flags, ingot_done_fn done,
                                 void *context);

/* Waits for the run that was started and for its `done`, and returns the run's status. */
ingot_status ingot_session_wait(ingot_session *session);

/* Returns to the model's initial state. */
ingot_status ingot_session_reset(ingot_session *session);

/* How many rows the caches with this dimension hold. `dimension` may be null for the first. */
ingot_status ingot_session_get_length(ingot_session *session, const char *dimension,
                                      int64_t *length);

/* Cuts those caches back to their first `length` rows, as if the later ones had not been added. */
ingot_status ingot_session_truncate(ingot_session *session, const char *dimension, int64_t length);

/* Starts the model's random operators, if it has any, on the numbers that this seed gives. It is 0
   at first. Each run draws new numbers, and a reset goes back to the seed's first. */
ingot_status ingot_session_set_seed(ingot_session *session, uint64_t seed);

/* Writes the state to a buffer of exactly the model's `saved_state_bytes`, of any alignment. */
ingot_status ingot_session_save_state(ingot_session *session, void *data, size_t bytes);

/* Takes state saved by any variant of the same model, however it was compiled. Data that is refused
   leaves the state as it was. */
ingot_status ingot_session_restore_state(ingot_session *session, const void *data, size_t bytes);

/* ---- Parameters ----
   Any thread may call these, even while another runs the session. */

/* Packs a value for each of the model's parameters into the session's `parameter_bytes` of memory,
   aligned to 64. A refusal names the parameter, and leaves the memory as it was. The result suits
   every session of this model and variant. */
ingot_status ingot_session_prepare(const ingot_session *session, const ingot_array *arrays,
                                   size_t count, void *memory);

/* The same from the bytes of a file that `ingot-compile --emit=parameters` wrote, aligned to 4. */
ingot_status ingot_session_prepare_file(const ingot_session *session, const void *data,
                                        size_t bytes, void *memory);

/* Makes the next run and those after it read prepared memory or, for null, the model's own values.
   State is kept. It neither allocates nor locks. */
ingot_status ingot_session_set_parameters(ingot_session *session, const void *memory);

/* What the latest run took. Once that is the memory set last, all that was set before is free. */
const void *ingot_session_get_parameters(const ingot_session *session);

/* ---- OpenCL devices ---- */

typedef struct ingot_device_info {
  const char *name;
  const char *platform;
  /* The OpenCL version, as the device words it. */
  const char *version;
  const char *driver_version;
  int32_t is_gpu;
  /* The most items in a work-group, and the local memory that they share. */
  size_t max_group_size;
  uint64_t local_bytes;
  uint64_t global_bytes;
  uint64_t max_allocation_bytes;
} ingot_device_info;

/* `device` is valid only during the call. */
typedef void (*ingot_device_fn)(void *context, const ingot_device_info *device);

/* Calls `visit` for each available OpenCL device. `opencl_library` is null for the system's. If one
   platform fails, so does this call, after visiting the devices of the others. */
ingot_status ingot_list_devices(const char *opencl_library, ingot_device_fn visit, void *context);

#ifdef INGOT_EXPORT_API
#pragma GCC visibility pop
#endif

#ifdef __cplusplus
}
#endif

#endif
