#include "codegen/generate/Names.h"

#include "llvm/ADT/SetVector.h"

namespace ingot {

std::string snakeCase(StringRef text) {
  std::string name;
  for (char c : text)
    if (llvm::isAlnum(c) || (!name.empty() && name.back() != '_'))
      name += llvm::isAlnum(c) ? llvm::toLower(c) : '_';
  return StringRef(name).rtrim('_').str();
}

SmallVector<StringRef> operatorsAt(Location location) {
  llvm::SmallSetVector<StringRef, 4> names;
  location->walk([&](Location part) {
    if (auto name = dyn_cast<NameLoc>(part))
      names.insert(name.getName());
    return WalkResult::advance();
  });
  return SmallVector<StringRef>(names.getArrayRef());
}

std::string describe(ArrayRef<StringRef> operators) {
  constexpr size_t mostListed = 4;
  // The rest of a name is a tensor's, which can be very long.
  auto brief = [](StringRef name) { return name.split(" '").first; };
  std::string list = llvm::join(llvm::map_range(operators.take_front(mostListed), brief), ", ");
  if (operators.size() > mostListed)
    list += " and " + std::to_string(operators.size() - mostListed) + " more";
  return list;
}

std::string kernelName(ArrayRef<StringRef> operators, StringRef schedule) {
  constexpr size_t mostKinds = 3, longestKind = 32;
  SmallVector<std::string> kinds;
  for (StringRef name : operators) {
    // An identifier starts with a letter.
    StringRef first = name.split(' ').first.drop_until(llvm::isAlpha);
    std::string kind = first.empty() ? "op" : snakeCase(first.take_front(longestKind));
    if (kinds.size() < mostKinds && !llvm::is_contained(kinds, kind))
      kinds.push_back(kind);
  }
  kinds.push_back(schedule.str());
  return llvm::join(kinds, "_");
}

} // namespace ingot
