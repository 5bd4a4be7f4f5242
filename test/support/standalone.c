/* Runs a model built from --emit=cpp, with every buffer on the heap at its exact size, so that
   AddressSanitizer sees any access past an end. It is C, as the model's header promises to be.

   Usage: standalone INPUTS OUTPUTS STEPS PASSES
   The files hold raw tensors, step by step in model order. A reset comes between passes.
   It prints the target that runs. INPUT_SIZES and OUTPUT_SIZES list the header's size macros. */
#include "model.h"

#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef _WIN32
#define free _aligned_free
#elif defined(__wasi__)
#define _aligned_malloc(size, alignment) aligned_alloc(alignment, size)
#else
#define _aligned_malloc(size, alignment) memalign(alignment, size)
#endif

static const size_t inputSizes[] = {INPUT_SIZES};
static const size_t outputSizes[] = {OUTPUT_SIZES};
_Static_assert(sizeof inputSizes == MODEL_INPUT_COUNT * sizeof(size_t), "count of inputs");
_Static_assert(sizeof outputSizes == MODEL_OUTPUT_COUNT * sizeof(size_t), "count of outputs");

static void require(int condition, const char *action) {
  if (!condition) {
    fprintf(stderr, "standalone: cannot %s\n", action);
    exit(1);
  }
}

/* The bytes read as NaN, so a float result that depends on unwritten memory is wrong. */
static char *allocate(size_t size) {
  void *memory = _aligned_malloc(size, 64);
  require(memory != NULL, "allocate");
  return memset(memory, 0xff, size);
}

/* On a board nothing else uses the stack, so paint shows how far a run reaches. */
static int32_t run(model_session *session, void **inputs, void **outputs) {
#if defined(__ARM_ARCH_PROFILE) && __ARM_ARCH_PROFILE == 'M'
  volatile char *bound;
  __asm__("sub %0, sp, %1" : "=r"(bound) : "r"(MODEL_STACK_BYTES));
  for (int i = 1; i <= 4096; ++i)
    bound[-i] = 0x5a;
  int32_t status = model_run_buffers(session, (const void *const *)inputs, outputs);
  for (int i = 1; i <= 4096; ++i)
    require(bound[-i] == 0x5a, "keep within the header's bound on the stack");
  return status;
#else
  return model_run_buffers(session, (const void *const *)inputs, outputs);
#endif
}

/* `skew` moves inputs and outputs off the alignment of vectors, which callers do not promise. */
static void runStep(model_session *session, FILE *in, FILE *out, size_t skew) {
  void *inputs[MODEL_INPUT_COUNT];
  void *outputs[MODEL_OUTPUT_COUNT];
  for (int i = 0; i < MODEL_INPUT_COUNT; ++i) {
    inputs[i] = allocate(skew + inputSizes[i]) + skew;
    require(fread(inputs[i], 1, inputSizes[i], in) == inputSizes[i], "read an input");
  }
  for (int i = 0; i < MODEL_OUTPUT_COUNT; ++i)
    outputs[i] = allocate(skew + outputSizes[i]) + skew;

  require(run(session, inputs, outputs) == 0, "run the model");

  for (int i = 0; i < MODEL_INPUT_COUNT; ++i)
    free((char *)inputs[i] - skew);
  for (int i = 0; i < MODEL_OUTPUT_COUNT; ++i) {
    require(fwrite(outputs[i], 1, outputSizes[i], out) == outputSizes[i], "write an output");
    free((char *)outputs[i] - skew);
  }
}

int main(int argc, char **argv) {
  require(argc == 5, "run without INPUTS OUTPUTS STEPS PASSES");
  FILE *in = fopen(argv[1], "rb");
  FILE *out = fopen(argv[2], "wb");
  require(in && out, "open the files");
  size_t arenaBytes = MODEL_ARENA_BYTES;
  void *state = allocate(MODEL_STATE_BYTES), *arena = allocate(arenaBytes);
  model_session session;
  int32_t status = model_open(&session, state, arena);
  if (status != MODEL_STATUS_OK)
    fprintf(stderr, "standalone: %s\n", model_error(status));
  require(status == MODEL_STATUS_OK, "open the model");
  puts(model_target(&session));
  for (int pass = 0; pass < atoi(argv[4]); ++pass) {
    require(pass == 0 || model_reset(&session) == 0, "reset the state");
    for (int step = 0; step < atoi(argv[3]); ++step) {
      memset(arena, 0xff, arenaBytes);
      runStep(&session, in, out, pass % 2 ? 8 : 0);
    }
  }
  model_close(&session);
  free(state);
  free(arena);
  require(fclose(in) == 0 && fclose(out) == 0, "close the files");
  return 0;
}
