#include "Summary.h"

#include "ByteReader.h"
#include "Elements.h"
#include "Files.h"
#include "Text.h"

#include <algorithm>
#include <cinttypes>
#include <cmath>
#include <cstdio>
#include <numeric>
#include <sstream>

namespace ingot::run {
namespace {

void printHeading(const NamedArray &array) {
  std::printf("%s: %s %s", printable(array.name).c_str(), array.type.c_str(),
              formatShape(array.shape).c_str());
}

void printElement(const NamedArray &array, const std::vector<double> &numbers, size_t index) {
  // A double does not hold every int64.
  if (array.type == "int64")
    std::printf("%" PRId64, ByteReader(array.bytes, index * sizeof(int64_t)).read<int64_t>());
  else
    std::printf(array.type.starts_with("float") ? "%g" : "%.0f", numbers[index]);
}

void printFirstValues(const NamedArray &array) {
  constexpr size_t mostValues = 12;
  const std::vector<double> numbers = toNumbers(array);
  printHeading(array);
  std::printf(" =");
  for (size_t i = 0; i < std::min(mostValues, numbers.size()); ++i) {
    std::printf(" ");
    printElement(array, numbers, i);
  }
  std::puts(numbers.size() > mostValues ? " ..." : "");
}

std::vector<std::string> readLabels(const char *path) {
  std::vector<std::string> labels;
  std::istringstream lines(path ? readFile(path) : "");
  for (std::string line; std::getline(lines, line);) {
    if (line.ends_with('\r'))
      line.pop_back();
    labels.push_back(labels.empty() && line.starts_with("\xef\xbb\xbf") ? line.substr(3) : line);
  }
  return labels;
}

/// The largest values of each row along the last axis. A NaN comes first, so that it is seen.
void printTop(const NamedArray &array, size_t count, const std::vector<std::string> &labels) {
  const std::vector<double> numbers = toNumbers(array);
  const size_t width = array.shape.empty() ? 1 : size_t(array.shape.back());
  const auto rank = [&](size_t i) {
    return std::tuple(!std::isnan(numbers[i]), std::isnan(numbers[i]) ? 0 : -numbers[i], i);
  };
  printHeading(array);
  std::puts("");
  for (size_t start = 0; start < numbers.size(); start += width) {
    if (numbers.size() > width)
      std::printf(" row %zu\n", start / width);
    std::vector<size_t> order(width);
    std::iota(order.begin(), order.end(), start);
    std::ranges::sort(order, {}, rank);
    order.resize(std::min(count, width));
    for (const size_t index : order) {
      std::printf("%8zu  ", index - start);
      printElement(array, numbers, index);
      if (labels.size() == width)
        std::printf("  %s", printable(labels[index - start]).c_str());
      std::puts("");
    }
  }
}

} // namespace

void printSummary(const std::vector<NamedArray> &outputs, const Options &options) {
  const std::vector<std::string> labels = readLabels(options.labels);
  if (options.labels && std::ranges::none_of(outputs, [&](const NamedArray &array) {
        return !array.shape.empty() && size_t(array.shape.back()) == labels.size();
      }))
    throw InputError(std::string(options.labels) + " has " + std::to_string(labels.size()) +
                     " lines, and no output has that many values along its last axis");
  for (const NamedArray &array : outputs) {
    if (options.top)
      printTop(array, options.top, labels);
    else if (!options.outputs && options.outputFiles.empty())
      printFirstValues(array);
  }
}

} // namespace ingot::run
