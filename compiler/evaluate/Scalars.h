// Elements as the evaluator holds them.
#pragma once

#include "dialect/support/Storage.h"

#include <bit>
#include <cmath>

namespace ingot {

/// An integer, sign-extended; a boolean, as 0 or 1; or the bits of an f32.
using Scalar = int64_t;

inline float asFloat(Scalar scalar) { return std::bit_cast<float>(static_cast<int32_t>(scalar)); }
inline Scalar fromFloat(float value) { return std::bit_cast<int32_t>(value); }

inline Scalar fromAttr(Attribute attribute) {
  if (auto real = dyn_cast<FloatAttr>(attribute))
    return fromFloat(real.getValue().convertToFloat());
  APInt integer = cast<IntegerAttr>(attribute).getValue();
  return integer.getBitWidth() == 1 ? integer.getBoolValue() : integer.getSExtValue();
}

/// The upper half of an f32.
struct BFloat16 {
  uint16_t bits = 0;

  BFloat16() = default;
  /// Rounds ties to even.
  explicit BFloat16(float value) {
    auto word = std::bit_cast<uint32_t>(value);
    bits = std::isnan(value) ? 0x7fc0 : (word + 0x7fff + (word >> 16 & 1)) >> 16;
  }
  explicit operator float() const { return std::bit_cast<float>(uint32_t{bits} << 16); }
};

/// Calls `action` with a value of the C++ type that holds `storage`. An f32 is held as its bits.
template <typename Action>
auto withStorageType(Type storage, Action action) {
  if (storage.isF16())
    return action(_Float16{});
  if (storage.isBF16())
    return action(BFloat16{});
  if (storage.isUnsignedInteger(8))
    return action(uint8_t{});
  if (storage.isInteger(8))
    return action(int8_t{});
  if (storage.isInteger(16))
    return action(int16_t{});
  if (storage.isInteger(64))
    return action(int64_t{});
  return action(int32_t{});
}

template <typename T>
Scalar widen(T stored) {
  if constexpr (std::is_integral_v<T>)
    return stored;
  else
    return fromFloat(static_cast<float>(stored));
}

template <typename T>
T narrow(Scalar scalar) {
  if constexpr (std::is_integral_v<T>)
    return static_cast<T>(scalar);
  else
    return static_cast<T>(asFloat(scalar));
}

} // namespace ingot
