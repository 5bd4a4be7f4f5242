// Make, Ninja and CMake all read depfiles, each with its own idea of which characters are special.
#include "compiler/driver/Depfile.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Regex.h"

#include <glob.h>

namespace ingot {

/// A model chooses the names of its data files, and these would add rules or commands, or be one of
/// Make's special targets. CMake passes a colon on to Make unquoted.
static bool fitsDepfile(StringRef file, const CompileOptions &options) {
  StringRef chosenByModel = file;
  chosenByModel.consume_front(llvm::sys::path::parent_path(options.model));
  bool isGiven =
      llvm::is_contained({options.model, options.tuning, options.executable}, file) ||
      llvm::any_of(options.entries, [&](const auto &entry) { return entry.model == file; });
  return file.find_first_of("\n\r;\\|") == StringRef::npos &&
         !llvm::Regex("^(\\./+)*\\.[A-Z_]+$").match(file) &&
         (isGiven || !chosenByModel.contains(':'));
}

/// Whether Make would take "m[1].onnx" for a pattern, and so for m1.onnx.
static bool matchesOtherFiles(const std::string &file) {
  glob_t found{};
  bool matches = StringRef(file).contains('[') && glob(file.c_str(), 0, nullptr, &found) == 0;
  globfree(&found);
  return matches;
}

/// Make takes a line for an assignment if its first word, or first prerequisite, holds "=". Only
/// Make knows the escapes for that and for "[", so they are used only where nothing else will do.
static std::string depfileWord(StringRef file, bool isFirst, const CompileOptions &options) {
  bool isForMake = !options.depfileIsForCmake;
  bool escapesBrackets = isForMake && matchesOtherFiles(file.str());
  std::string text;
  for (char c : file) {
    if (StringRef(" \t#:$").contains(c) || (c == '[' && escapesBrackets))
      text += c == '$' ? '$' : '\\';
    text += c == '=' && isFirst && isForMake ? "$(or =)" : std::string{c};
  }
  return text;
}

llvm::Expected<std::string> depfileText(StringRef output, ArrayRef<std::string> filesRead,
                                        const CompileOptions &options) {
  llvm::SetVector<StringRef> inputs;
  inputs.insert(options.executable);
  inputs.insert_range(filesRead);
  // CMake's rule names these two itself, and would not quote "#" or "$" in a depfile for Ninja. The
  // others stay, since Ninja takes a depfile with no inputs for a missing one.
  for (StringRef named : std::array<StringRef, 2>{options.executable, options.model})
    if (options.depfileIsForCmake && named.find_first_of("#$") != StringRef::npos)
      inputs.remove(named);
  std::string rule = depfileWord(output, /*isFirst=*/true, options) + ":", removable;
  std::string compiler = depfileWord(options.executable, /*isFirst=*/true, options);
  for (StringRef input : inputs) {
    if (!fitsDepfile(input, options))
      return llvm::createStringError("a depfile cannot hold the path '" + input + "'");
    // CMake would look for a relative path in its build folder.
    SmallString<128> path(input);
    if (options.depfileIsForCmake)
      std::ignore = llvm::sys::fs::make_absolute(path);
    std::string word = depfileWord(path, /*isFirst=*/input == options.executable, options);
    rule += " \\\n  " + word;
    // Each input is also a target with no rule, so that Make goes on if it has been removed.
    if (!options.depfileIsForCmake && word != compiler && path.str().contains('='))
      removable +=
          path.str().contains('%') ? "" : llvm::formatv("{0} {1}:\n", compiler, word).str();
    else
      removable += word + ":\n";
  }
  return rule + "\n\n" + removable;
}

} // namespace ingot
