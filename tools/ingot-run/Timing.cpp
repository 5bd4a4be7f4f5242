#include "Timing.h"

#include "Error.h"
#include "Files.h"
#include "Info.h"
#include "Json.h"
#include "Profile.h"
#include "Text.h"
#include "core/Memory.h"
#include "os/Clock.h"

#include <algorithm>
#include <cinttypes>
#include <cstdio>

namespace ingot::run {
namespace {

using runtime::nowInNanoseconds;

constexpr size_t fewestSamples = 3;

double microsecondsSince(uint64_t start) { return double(nowInNanoseconds() - start) / 1e3; }

/// Calls `action` for the given time, and no fewer than `fewest` times.
void repeatFor(double seconds, size_t fewest, auto action) {
  const uint64_t start = nowInNanoseconds();
  for (size_t i = 0; i < fewest || microsecondsSince(start) < seconds * 1e6; ++i)
    action();
}

/// Aligned buffers, which hold a feed's first step.
class Buffers {
public:
  Buffers(Session &session, const Feed &feed)
      : inputs(session.inputs().size()), outputs(session.outputs().size()) {
    if (feed.steps == 0)
      throw InputError("the inputs have no step to time");
    session.setInputShapes(feed.shapes);
    for (size_t i = 0; i < inputs.size(); ++i) {
      shapes.push_back({feed.shapes[i].size(), feed.shapes[i].data()});
      check(inputs[i].allocate(session.inputs()[i]->bytes));
      feed.inputs[i].copy(inputs[i].data(), inputs[i].size());
    }
    // With open extents, the outputs are the session's own.
    for (size_t i = 0; i < outputs.size() && !session.info().variant->is_open; ++i)
      check(outputs[i].allocate(session.outputs()[i]->bytes));
  }

  void bindAndRun(Session &session) {
    check(ingot_session_set_input_shapes(session.get(), shapes.data(), shapes.size()));
    for (size_t i = 0; i < inputs.size(); ++i)
      session.bindInput(i, inputs[i].data(), inputs[i].size());
    for (size_t i = 0; i < outputs.size() && !session.info().variant->is_open; ++i)
      session.bindOutput(i, outputs[i].data(), outputs[i].size());
    session.run();
  }

private:
  std::vector<ingot_shape> shapes;
  std::vector<runtime::Array<char>> inputs, outputs;
};

/// Also runs the series once: a first run may build kernels, and always copies the inputs to the
/// device.
std::vector<Buffers> prepare(Session &session, const Series &series) {
  std::vector<Buffers> all;
  session.setSteps(1);
  session.reset();
  for (const Feed &feed : series)
    all.emplace_back(session, feed).bindAndRun(session);
  return all;
}

/// Whether a run cannot simply be repeated: open extents may have to fit what the state has seen.
bool needsResets(const Session &session, const Series &series) {
  return series.size() > 1 ||
         (session.info().variant->is_open && session.info().model->state_count);
}

/// The mean microseconds of `calls` runs in a row.
double timeBatch(ingot_session *session, size_t calls, bool resident) {
  constexpr uint32_t noCopies = INGOT_RUN_SAME_INPUTS | INGOT_RUN_NO_OUTPUTS;
  const uint64_t start = nowInNanoseconds();
  for (size_t i = 0; i < calls; ++i)
    check(resident ? ingot_session_run_with_flags(session, noCopies) : ingot_session_run(session));
  return microsecondsSince(start) / double(calls);
}

/// Warms up, and finds how many runs make a sample that dwarfs the cost of reading the clock.
size_t chooseBatch(ingot_session *session, double seconds, bool resident) {
  constexpr double shortestSampleMicroseconds = 20;
  size_t calls = 1;
  repeatFor(std::min(seconds / 10, 0.1), 1, [&] {
    while (timeBatch(session, calls, resident) * double(calls) < shortestSampleMicroseconds)
      calls *= 2;
  });
  return calls;
}

} // namespace

void printBenchmark(Session &session, uint64_t openNanoseconds, const Series &series,
                    const Options &options) {
  std::vector<Buffers> buffers = prepare(session, series);
  const bool resets = needsResets(session, series);
  if (resets && options.resident)
    throw InputError("--resident times one run over and over, not a series");
  const size_t batch =
      resets ? 1 : chooseBatch(session.get(), *options.benchSeconds, options.resident);
  std::vector<double> samples;
  std::vector<std::vector<double>> byRun(series.size());
  repeatFor(*options.benchSeconds, fewestSamples, [&] {
    if (resets)
      session.reset();
    double &total = samples.emplace_back();
    for (size_t run = 0; run < series.size(); ++run) {
      const uint64_t start = nowInNanoseconds();
      if (resets)
        buffers[run].bindAndRun(session);
      total += byRun[run].emplace_back(resets ? microsecondsSince(start)
                                              : timeBatch(session.get(), batch, options.resident));
    }
  });
  std::vector<double> medians(series.size());
  std::ranges::transform(byRun, medians.begin(), [](auto &times) { return quantile(times, 0.5); });

  const ingot_session_info &info = session.info();
  const std::string variant = variantName(*info.variant);
  const double median = quantile(samples, 0.5), least = quantile(samples, 0),
               p90 = quantile(samples, 0.9);
  const double contextMs = double(info.context_nanoseconds) / 1e6;
  const double openMs = double(openNanoseconds) / 1e6 - contextMs;
  const size_t runs = samples.size() * batch;
  if (options.json) {
    const Json result = {{"median_us", median},
                         {"min_us", least},
                         {"p90_us", p90},
                         {"series_us", medians},
                         {"runs", runs},
                         {"threads", options.threads},
                         {"variant", variant},
                         {"device", info.device},
                         {"launches", info.variant->launches},
                         {"resident", options.resident},
                         {"context_ms", contextMs},
                         {"open_ms", openMs},
                         {"built_from_source", info.built_from_source != 0}};
    std::fputs(formatJson(result).c_str(), stdout);
    return;
  }
  std::printf("%s on %s: median %.3f us, least %.3f, 90th percentile %.3f, over %zu runs\n",
              variant.c_str(), info.device, median, least, p90, runs);
  for (size_t run = 0; series.size() > 1 && run < series.size(); ++run)
    std::printf("  %s: %.3f us\n", printable(options.inputs[run]).c_str(), medians[run]);
  if (info.variant->launches)
    std::printf("%" PRIu64 " launches a run; opened in %.1f ms, beyond %.1f ms for the context\n",
                info.variant->launches, openMs, contextMs);
}

void profileKernels(const Model &model, const Series &series, const Options &options) {
  Profile profile;
  SessionOptions profiling = options.session();
  profiling.profile = Profile::record;
  profiling.profile_context = &profile;
  Session session(model, profiling);
  if (options.entry)
    session.selectEntry(*options.entry);
  std::vector<Buffers> buffers = prepare(session, series);
  profile = {};
  repeatFor(options.benchSeconds.value_or(0.5), fewestSamples, [&] {
    if (needsResets(session, series))
      session.reset();
    for (Buffers &each : buffers)
      each.bindAndRun(session);
    profile.endRun();
  });
  const std::string title = variantName(*session.info().variant) + " on " + session.info().device;
  if (!options.trace.empty())
    writeFile(options.trace, profile.trace(title));
  if (options.profile) {
    std::printf("%s\n", title.c_str());
    profile.print();
  }
}

} // namespace ingot::run
