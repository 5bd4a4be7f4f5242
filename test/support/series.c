/* Runs a library with open extents at several sizes, with every buffer on the heap at the size that
   the library asks for, so that AddressSanitizer sees any access past an end.

   Usage: series INPUTS OUTPUTS RUNS
   An input is its rank, its bytes and its extents as int64, and then its elements. An output is the
   room that it was given and its extents, and then that room. OUTPUT_RANKS lists their ranks. */
#include "model.h"

#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { mostAxes = 8 };
static const size_t outputRanks[MODEL_OUTPUT_COUNT] = {OUTPUT_RANKS};
static model_session session;

static void check(int succeeded, const char *action) {
  if (!succeeded) {
    fprintf(stderr, "series: cannot %s: %s\n", action, model_shape_error(&session));
    exit(1);
  }
}

/* The bytes read as NaN, so a float result that depends on unwritten memory is wrong. */
static void *poisoned(size_t size) { return memset(memalign(MODEL_ALIGNMENT, size), 0xff, size); }

static void runOnce(FILE *in, FILE *out) {
  int64_t extents[MODEL_INPUT_COUNT][mostAxes], head[2];
  const int64_t *shapes[MODEL_INPUT_COUNT];
  void *inputs[MODEL_INPUT_COUNT], *outputs[MODEL_OUTPUT_COUNT];
  int64_t room[MODEL_OUTPUT_COUNT];
  for (int i = 0; i < MODEL_INPUT_COUNT; ++i) {
    check(fread(head, sizeof head, 1, in) == 1, "read a shape");
    check(fread(extents[i], 8, (size_t)head[0], in) == (size_t)head[0], "read a shape");
    shapes[i] = extents[i];
    inputs[i] = poisoned((size_t)head[1]);
    check(fread(inputs[i], 1, (size_t)head[1], in) == (size_t)head[1], "read an input");
  }
  check(model_set_input_shapes(&session, shapes) == 0, "take the shapes");
  for (size_t i = 0; i < MODEL_OUTPUT_COUNT; ++i)
    outputs[i] = poisoned((size_t)(room[i] = (int64_t)model_output_bytes(&session, i)));
  check(model_run_buffers(&session, (const void *const *)inputs, outputs) == 0, "run");
  for (size_t i = 0; i < MODEL_OUTPUT_COUNT; ++i) {
    fwrite(&room[i], 8, 1, out);
    fwrite(model_output_shape(&session, i), 8, outputRanks[i], out);
    fwrite(outputs[i], 1, (size_t)room[i], out);
    free(outputs[i]);
  }
  for (int i = 0; i < MODEL_INPUT_COUNT; ++i)
    free(inputs[i]);
}

int main(int argc, char **argv) {
  check(argc == 4, "run without INPUTS OUTPUTS RUNS");
  FILE *in = fopen(argv[1], "rb"), *out = fopen(argv[2], "wb");
  void *state = poisoned(MODEL_STATE_BYTES), *arena = poisoned(MODEL_ARENA_BYTES);
  check(in && out && model_open(&session, state, arena) == 0, "open the model");
  for (long run = strtol(argv[3], NULL, 10); run > 0; --run)
    runOnce(in, out);
  model_close(&session);
  free(state);
  free(arena);
  return fclose(in) != 0 || fclose(out) != 0;
}
