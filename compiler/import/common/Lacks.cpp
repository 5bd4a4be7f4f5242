#include "compiler/import/common/Lacks.h"

#include "llvm/ADT/StringExtras.h"

namespace ingot {

static std::string summarize(ArrayRef<std::string> places) {
  constexpr size_t mostListed = 3;
  std::string summary = llvm::join(places.take_front(mostListed), ", ");
  if (places.size() > mostListed)
    summary += " and " + std::to_string(places.size() - mostListed) + " more";
  return summary;
}

void Lacks::add(const std::string &lack, std::string place) {
  if (!lack.empty())
    places[lack].push_back(std::move(place));
}

LogicalResult Lacks::report(Location loc) const {
  if (places.empty())
    return success();
  std::string message = "the model needs what Ingot does not support:";
  // Past a few lines, the names alone are listed.
  constexpr size_t mostLines = 6;
  for (auto [line, entry] : llvm::enumerate(places)) {
    message += (line <= mostLines ? "\n  " : ", ") + entry.first;
    if (line < mostLines || places.size() == mostLines + 1)
      message += ", at " + summarize(entry.second);
  }
  return emitError(loc, message);
}

} // namespace ingot
