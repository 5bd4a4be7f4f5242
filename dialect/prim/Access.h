// What a chain of views amounts to: an offset, strides and bounds on one dense tensor.
#pragma once

#include "dialect/support/Storage.h"

namespace ingot::prim {

/// In the index of a view, an open extent is a symbol. Its number is the one that its scope gave
/// it.
AffineExpr expressionOf(Extent extent, MLIRContext *context);
Extent extentOf(AffineSymbolExpr symbol);

/// `constant + sum of strides[d] * index[d]`.
struct Linear {
  Extent constant = 0;
  Shape strides;

  static std::optional<Linear> from(AffineExpr expr, unsigned rank);
  static Linear rowMajor(ShapeRef shape);

  int64_t at(ArrayRef<int64_t> index) const;
  /// Its least and greatest values, for a shape that is not empty.
  ExtentRange range(ShapeRef shape) const;
  /// This function of `inner`'s values, which are functions of `rank` indices.
  Linear after(ArrayRef<Linear> inner, size_t rank) const;
  /// The same values in row-major order under another shape, if they are linear there.
  std::optional<Linear> reshaped(ShapeRef from, ShapeRef to) const;

  bool operator==(const Linear &) const = default;
};

/// Holds where `0 <= position < extent`.
struct Guard {
  Linear position;
  Extent extent;

  bool operator==(const Guard &) const = default;
};

/// Where each element of a tensor lies among the elements of a dense one. Axes of extent 1 have
/// stride 0.
struct Layout {
  Shape shape;
  Linear offset;
  /// An element is `fill` unless all of these hold.
  SmallVector<Guard, 0> guards;
  TypedAttr fill;

  static Layout dense(ShapeRef shape);

  int64_t rank() const { return static_cast<int64_t>(shape.size()); }
  Extent stride(int64_t axis) const { return offset.strides[axis]; }
  /// Whether the elements lie side by side in row-major order, from any first offset.
  bool isContiguous() const;
  /// Whether a move along `axis` can reach another element.
  bool variesAlong(int64_t axis) const;
  bool isGuardedAlong(int64_t axis) const;
  /// Whether open dimensions decide which elements it reaches. It may still repeat them along an
  /// open axis.
  bool reachesOpenly() const;
  bool isOpen() const { return shape.isOpen() || reachesOpenly(); }

  std::optional<Layout> reshaped(ShapeRef to) const;
  /// The layout of `result[i] = this[indices(i)]`, for indices that stay inside this layout.
  Layout indexed(ShapeRef to, ArrayRef<Linear> indices) const;
  /// The part from `begin` along `axis`.
  Layout sliced(int64_t axis, Extent begin, Extent extent) const;

  bool operator==(const Layout &) const = default;
};

/// How to read a tensor: through `layout`, from the dense elements of `root`.
struct Access {
  /// A value that is not a view, or a view that has to be copied since the next one does not
  /// compose with it.
  Value root;
  Layout layout;

  /// Whether this reads each element of the root once, in order.
  bool isWhole() const;
};

/// Whether `op` is a `prim.view` or `prim.reshape`.
bool isView(Operation *op);

Access resolve(Value tensor);

/// Drops the axes of extent 1 among those from `begin` to before `end`, and merges neighbours there
/// wherever all the layouts allow. At least one axis is left. Returns how many. The layouts share
/// those axes.
int64_t coalesce(ArrayRef<Layout *> layouts, int64_t begin, int64_t end);

} // namespace ingot::prim
