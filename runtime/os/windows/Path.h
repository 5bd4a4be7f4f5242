#pragma once

#include <windows.h>

namespace ingot::runtime {

/// A path in UTF-8, as Windows takes it. Empty, and so no file's, if it is too long or not UTF-8.
struct WidePath {
  static constexpr int capacity = 4096;

  explicit WidePath(const char *path) {
    if (!MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, path, -1, text, capacity))
      *text = 0;
  }

  wchar_t text[capacity];
};

/// False if it does not fit.
template <int size>
bool toUtf8(const wchar_t *wide, char (&text)[size]) {
  return WideCharToMultiByte(CP_UTF8, 0, wide, -1, text, size, nullptr, nullptr);
}

} // namespace ingot::runtime
