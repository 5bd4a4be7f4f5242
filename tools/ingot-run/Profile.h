#pragma once

#include "ingot/runtime.h"

#include <map>
#include <string>
#include <vector>

namespace ingot::run {

/// Reorders `samples`.
double quantile(std::vector<double> &samples, double fraction);

/// Gathers kernel events into one row for each kernel, in order of first appearance.
class Profile {
public:
  static void record(void *context, const ingot_kernel_event *event);

  /// In the trace, each run starts where the last ended.
  void endRun();

  /// In the Trace Event Format, whose times are microseconds.
  std::string trace(const std::string &title) const;

  void print();

private:
  static constexpr size_t tracedRuns = 10;

  struct Event {
    size_t row;
    uint64_t start, nanoseconds;
  };

  struct Row {
    std::string operators, kernel;
    /// For each run, the sum over all of its calls.
    std::vector<double> microseconds = {};
    size_t calls = 0;
  };

  std::map<std::pair<const void *, const void *>, size_t> rowOf;
  std::vector<Row> rows;
  size_t runs = 0;
  std::vector<Event> events, wholeRuns;
  uint64_t runStart = 0;
};

} // namespace ingot::run
