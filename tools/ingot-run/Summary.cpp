#include "Summary.h"

#include "Error.h"
#include "Files.h"
#include "Text.h"

#include <algorithm>
#include <cinttypes>
#include <cmath>
#include <cstdio>
#include <numeric>

namespace ingot::run {
namespace {

void printHeading(const NamedArray &array) {
  std::printf("%s: %s %s", printable(array.name).c_str(), ingot_type_name(array.type),
              formatShape(array.shape).c_str());
}

void printElement(const NamedArray &array, size_t index) {
  // A Number may have too few digits for these.
  if (uint64_t bits = 0; array.type == INGOT_INT64 || array.type == INGOT_UINT64) {
    memcpy(&bits, &array.bytes[index * sizeof bits], sizeof bits);
    std::printf(array.type == INGOT_INT64 ? "%" PRId64 : "%" PRIu64, bits);
    return;
  }
  std::printf(array.element().isFloat ? "%Lg" : "%.0Lf", array.at(index));
}

void printFirstValues(const NamedArray &array) {
  constexpr size_t mostValues = 12;
  printHeading(array);
  std::printf(" =");
  for (size_t i = 0; i < std::min(mostValues, array.size()); ++i) {
    std::printf(" ");
    printElement(array, i);
  }
  std::puts(array.size() > mostValues ? " ..." : "");
}

/// Without the space around them.
std::vector<std::string> readLines(const std::string &path) {
  const std::string text = readFile(path);
  if (text.find('\0') != text.npos)
    throw InputError(path + " is not UTF-8 text: if it is UTF-16, save it again as UTF-8");
  std::vector<std::string> lines;
  for (size_t start = text.starts_with("\xef\xbb\xbf") ? 3 : 0; start < text.size();) {
    const size_t end = std::min(text.find_first_of("\r\n", start), text.size());
    std::string &line = lines.emplace_back(text, start, end - start);
    line.erase(line.find_last_not_of(" \t\x1a") + 1).erase(0, line.find_first_not_of(" \t"));
    start = end + (text.compare(end, 2, "\r\n") == 0 ? 2 : 1);
  }
  return lines;
}

/// A blank line is a label only where the count needs it.
std::vector<std::string> fitLabels(std::vector<std::string> lines, size_t count) {
  if (lines.size() - size_t(std::ranges::count(lines, "")) == count)
    std::erase(lines, "");
  while (lines.size() > count && lines.back().empty())
    lines.pop_back();
  return lines.size() == count ? lines : std::vector<std::string>();
}

/// The largest values of each row along the last axis. A NaN comes first, so that it is seen.
void printTop(const NamedArray &array, size_t count, const std::vector<std::string> &labels) {
  const size_t width = array.shape.empty() ? 1 : size_t(array.shape.back());
  const auto rank = [&](size_t i) {
    const Number value = array.at(i);
    return std::tuple(!std::isnan(value), std::isnan(value) ? 0 : -value, i);
  };
  printHeading(array);
  std::puts("");
  for (size_t start = 0; start < array.size(); start += width) {
    if (array.size() > width)
      std::printf(" row %zu\n", start / width);
    std::vector<size_t> order(width);
    std::iota(order.begin(), order.end(), start);
    std::ranges::partial_sort(order, order.begin() + ptrdiff_t(std::min(count, width)), {}, rank);
    order.resize(std::min(count, width));
    for (const size_t index : order) {
      std::printf("%8zu  ", index - start);
      printElement(array, index);
      if (!labels.empty())
        std::printf("  %s", printable(labels[index - start]).c_str());
      std::puts("");
    }
  }
}

} // namespace

Labels readLabels(Session::Tensors outputs, const Options &options) {
  Labels labels(outputs.size());
  if (options.labels.empty())
    return labels;
  const std::vector<std::string> lines = readLines(options.labels);
  for (size_t i = 0; i < outputs.size(); ++i)
    if (outputs[i]->rank)
      labels[i] = fitLabels(lines, size_t(shapeOf(*outputs[i]).back()));
  if (labels == Labels(outputs.size()))
    throw InputError(options.labels + " has " + std::to_string(lines.size()) +
                     " lines, and no output has that many values along its last axis");
  return labels;
}

void printSummary(const std::vector<NamedArray> &outputs, const Labels &labels,
                  const Options &options) {
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (options.top)
      printTop(outputs[i], options.top, labels[i]);
    else if (!options.hasOutputs())
      printFirstValues(outputs[i]);
  }
}

} // namespace ingot::run
