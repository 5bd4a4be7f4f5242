// For the JSON in which an importer gives a model's ports and metadata as its file declares them.
#pragma once

#include "llvm/Support/JSON.h"

namespace ingot {

/// A file's text may be any bytes.
inline std::string validText(llvm::StringRef text) {
  return llvm::json::isUTF8(text) ? text.str() : llvm::json::fixUTF8(text);
}

} // namespace ingot
