/* Runs model.ingot, the digit classifier, on in.bin: on two threads, in the background. */
#include <ingot/runtime.h>

#include <stdio.h>

int main(void) {
  int8_t image[64], scores[10];
  FILE *file = fopen("in.bin", "rb");
  if (!file || fread(image, sizeof image, 1, file) != 1)
    return 2;
  fclose(file);

  ingot_model *model = NULL;
  ingot_session *session = NULL;
  ingot_session_options options = ingot_session_default_options();
  options.threads = 2;
  if (ingot_model_open_file("model.ingot", &model) ||
      ingot_session_open(model, &options, &session) ||
      ingot_session_bind_input(session, 0, image, sizeof image) ||
      ingot_session_bind_output(session, 0, scores, sizeof scores) ||
      ingot_session_start(session, 0, NULL, NULL) || ingot_session_wait(session)) {
    fputs(ingot_last_error(), stderr);
    return 1;
  }
  for (size_t i = 0; i < sizeof scores; ++i)
    printf("%d ", scores[i]);
  ingot_session_close(session);
  ingot_model_close(model);
  return 0;
}
