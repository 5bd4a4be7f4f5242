/* The contract between a model's generated CPU code and whoever calls it. */
#ifndef INGOT_ABI_H
#define INGOT_ABI_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Raised when `ingot_call` gains a field. It only ever gains them at its end, and no field changes
   its meaning, so a caller can run code of any version up to its own. */
#define INGOT_ABI_VERSION 2

/* The alignment in bytes of weights, state and arena. */
#define INGOT_ALIGNMENT 64

/* What an entry point returns. */
enum ingot_entry_status {
  INGOT_ENTRY_OK = 0,
  /* An index computed from the caller's data was out of range. No memory outside the buffers was
     touched, but the outputs are meaningless. */
  INGOT_ENTRY_BAD_INDEX = 1,
  /* An operator met a value for which it has no result, such as an integer divisor of zero or a
     quantised root of a negative. The outputs are meaningless. */
  INGOT_ENTRY_BAD_VALUE = 2
};

/* Computes the tasks from `begin` up to, but not including, `end`. */
typedef void (*ingot_task_fn)(void *closure, int32_t begin, int32_t end);

/* Everything that one run touches. Generated code has no memory of its own but the stack. */
typedef struct ingot_call {
  /* Constants. Only read, so any number of runs may share them. */
  const void *weights;
  /* What the model keeps between runs. Starts as a copy of the model's initial state. */
  void *state;
  /* Scratch. Its contents mean nothing before or after a run. */
  void *arena;
  /* One dense row-major buffer for each input and output, in model order, aligned for its element
     type. An output overlaps no other buffer. */
  const void *const *inputs;
  void *const *outputs;
  /* Optional. Calls `task` on disjoint ranges that cover [0, count), on any threads, and returns
     when all have finished. Results do not depend on how the range is cut. */
  void (*parallel_for)(void *context, ingot_task_fn task, void *closure, int32_t count);
  /* Optional. Called after each kernel, with its name and those of the operators it computes. */
  void (*trace)(void *context, const char *kernel, const char *operators);
  /* Passed to both hooks. */
  void *context;
  /* Since version 2, and read only by a model with open extents: its table of sizes, and which
     stage to run. The model's size program fills the table before each stage, and the arena keeps
     its contents from one stage to the next. */
  const int64_t *sizes;
  int32_t stage;
  /* Since version 2, and read only by a model with parameters: their block, which is at first the
     start of the weights. */
  const void *parameters;
} ingot_call;

/* Runs the model once and returns an `ingot_entry_status`. */
typedef int32_t (*ingot_entry_fn)(const ingot_call *call);

/* The name under which an artifact's native code exports its entry point. */
#define INGOT_ENTRY_SYMBOL "ingot_entry"

/* Since version 2, code that keeps its state in another form than the model declares exports this.
 */
#define INGOT_STATE_SYMBOL "ingot_state"
typedef struct ingot_kept_state {
  size_t bytes;
  /* Reads or writes a part of the declared state. A part cuts no tensor but a cache. */
  void (*transfer)(void *state, void *part, size_t offset, size_t bytes, int32_t is_write);
} ingot_kept_state;

/* A dense row-major array, by name. Unlike most structs, this one will never grow. */
typedef struct ingot_array {
  const char *name;
  const float *data;
  size_t rank;
  const int64_t *shape;
} ingot_array;

/* Since version 2, code that has parameters exports this. */
#define INGOT_PARAMETERS_SYMBOL "ingot_parameters"
typedef struct ingot_parameter_table {
  size_t count;
  /* They have no data. */
  const ingot_array *parameters;
  /* Of prepared memory. That starts with `weights`, and has the block after the alignment. */
  size_t bytes;
  /* Takes `count` arrays or, if there are none, a file of `count` bytes. Returns null, or says what
     is wrong, and then sets `name` to the parameter that it is said of, or to null. */
  const char *(*prepare)(const void *weights, const ingot_array *arrays, const void *file,
                         size_t count, void *memory, const char **name);
} ingot_parameter_table;

#ifdef __cplusplus
}
#endif

#endif
