/* Listens for a wake word. A file of spectra stands in for the microphone and its front end. */
#include "wake.h"

#include <stdio.h>

/* The word is heard when the mean of the last few probabilities is high. */
enum { WINDOW = 5, MILLISECONDS_PER_RUN = 30 };
static const float threshold = 0.85F;

static wake_memory memory;

int main(int argc, char **argv) {
  FILE *microphone = argc == 2 ? fopen(argv[1], "rb") : NULL;
  wake_session session;
  if (!microphone || wake_open(&session, memory.state, memory.arena) != WAKE_STATUS_OK)
    return 1;

  float spectra[WAKE_INPUT_0_ELEMENTS], recent[WINDOW] = {0};
  for (int run = 0; fread(spectra, sizeof spectra, 1, microphone) == 1; ++run) {
    int8_t input[WAKE_INPUT_0_ELEMENTS];
    for (int i = 0; i < WAKE_INPUT_0_ELEMENTS; ++i)
      input[i] = wake_input_0_quantize(spectra[i]);
    uint8_t output;
    if (wake_run(&session, input, &output) != WAKE_STATUS_OK)
      return 1;

    recent[run % WINDOW] = wake_output_0_dequantize(output);
    float sum = 0;
    for (int i = 0; i < WINDOW; ++i)
      sum += recent[i];
    if (sum > threshold * WINDOW) {
      printf("heard the wake word after %d ms\n", run * MILLISECONDS_PER_RUN);
      return 0;
    }
  }
  puts("heard no wake word");
  return 0;
}
