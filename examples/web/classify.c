// What the page calls. It writes `image`, and reads `scores`.
#include "digits.h"

#define EXPORT(name) __attribute__((export_name(name)))

static digits_memory memory;
static digits_session session;
static int8_t image[DIGITS_INPUT_0_ELEMENTS], scores[DIGITS_OUTPUT_0_ELEMENTS];

EXPORT("open") int32_t openModel(void) { return digits_open(&session, memory.state, memory.arena); }
EXPORT("run") int32_t run(void) { return digits_run(&session, image, scores); }
EXPORT("image") int8_t *imageAddress(void) { return image; }
EXPORT("scores") int8_t *scoresAddress(void) { return scores; }
