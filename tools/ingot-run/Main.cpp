#include "Error.h"
#include "Files.h"
#include "Info.h"
#include "Results.h"
#include "Text.h"
#include "Timing.h"
#include "os/Clock.h"

#include <csignal>
#include <cstdio>
#include <sstream>
#include <utility>

using namespace ingot;
using namespace ingot::run;

/// A fallback can be many times slower, so it is never silent.
static void noteSkippedVariants(const ingot_session_info &session) {
  std::string last;
  for (size_t i = 0; i < session.model->variant_count; ++i) {
    const std::string name = variantName(*session.model->variants[i]);
    if (session.skip_reasons[i] && name != std::exchange(last, name))
      std::fprintf(stderr, "ingot-run: note: using %s instead of %s: %s\n",
                   variantName(*session.variant).c_str(), name.c_str(), session.skip_reasons[i]);
  }
}

static void runModel(const Options &options) {
  const Model model(options.artifact);
  if (options.info)
    return printModelInfo(model.info());

  TapRecorder taps;
  SessionOptions sessionOptions = options.session();
  sessionOptions.tap = options.taps.empty() ? nullptr : TapRecorder::record;
  sessionOptions.tap_context = &taps;
  const uint64_t start = runtime::nowInNanoseconds();
  Session session(model, sessionOptions);
  const uint64_t openNanoseconds = runtime::nowInNanoseconds() - start;
  if (!options.variant)
    noteSkippedVariants(session.info());

  if (options.entry)
    session.selectEntry(*options.entry);
  session.setSeed(options.seed);
  const Series series = readSeries(session, options);
  session.setInputShapes(series.front().shapes);
  checkOutputFiles(session, options, series.front().steps);
  if (options.wantsResults() && !options.hasInputs() && !session.inputs().empty())
    std::fputs("ingot-run: note: the inputs are random\n", stderr);
  if (options.wantsResults())
    computeResults(session, taps, series, options);
  if (options.benchSeconds)
    printBenchmark(session, openNanoseconds, series, options);
  if (options.profile || !options.trace.empty())
    profileKernels(model, series, options);
}

static void printError(const char *message) {
  std::istringstream lines(message);
  std::fputs("ingot-run: error: ", stderr);
  for (std::string line; std::getline(lines, line);)
    std::fprintf(stderr, "%s\n", printable(line).c_str());
}

static void execute(const Options &options) {
  if (!options.answer.empty())
    std::fputs(options.answer.c_str(), stdout);
  else if (options.listDevices)
    printDevices(options.session().opencl_library);
  else
    runModel(options);
  if (std::fflush(stdout) != 0 || std::ferror(stdout))
    throw InputError("cannot write to standard output");
}

int main(int argc, char **argv) {
  // With these ignored, a closed pipe or a limit on file size fails the write instead.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  try {
    execute(parseOptions(argc, argv));
    return 0;
  } catch (const UsageError &error) {
    printError(error.what());
    std::fputs("See ingot-run --help.\n", stderr);
    return 2;
  } catch (const std::bad_alloc &) {
    std::fputs("ingot-run: error: out of memory\n", stderr);
  } catch (const std::exception &error) {
    printError(error.what());
  }
  return 1;
}
