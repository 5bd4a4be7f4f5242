// Names that all of the compiler uses.
#pragma once

#include "mlir/IR/Builders.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

#include <functional>
#include <numeric>

#include "dialect/support/Shape.h"

#if defined(__FAST_MATH__) || (defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__)
#error "Ingot's compiler needs exact float arithmetic: build it with -fno-fast-math"
#endif

namespace ingot {
using namespace mlir;

inline int64_t ceilDiv(int64_t a, int64_t b) { return llvm::divideCeilSigned(a, b); }
inline int64_t roundUp(int64_t a, int64_t step) { return ceilDiv(a, step) * step; }

inline RankedTensorType tensorTypeOf(Value value) {
  return cast<RankedTensorType>(value.getType());
}
inline ShapeRef shapeOf(Value value) { return shapeOf(tensorTypeOf(value)); }
inline int64_t rankOf(Value value) { return tensorTypeOf(value).getRank(); }
inline Type elementOf(Value value) { return getElementTypeOrSelf(value.getType()); }

inline RankedTensorType withShape(Value tensor, ShapeRef shape) {
  return tensorType(shape, elementOf(tensor));
}
inline RankedTensorType withElement(Value tensor, Type element) {
  return tensorType(shapeOf(tensor), element);
}

} // namespace ingot

/// Casts one kind of op handle to another. By default, a failed `dyn_cast` between two classes
/// returns a reference to a temporary.
template <typename To, typename From>
struct llvm::CastInfo<To, From, std::enable_if_t<std::is_base_of_v<mlir::OpState, From>>> {
  static bool isPossible(mlir::OpState op) { return To::classof(op); }
  static To doCast(mlir::OpState op) { return To(op.getOperation()); }
  static To castFailed() { return To(nullptr); }
  static To doCastIfPossible(mlir::OpState op) {
    return isPossible(op) ? doCast(op) : castFailed();
  }
};
