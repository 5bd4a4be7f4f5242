// The loops, tests, loads and stores that generators are written in.
#pragma once

#include "codegen/generate/Index.h"
#include "dialect/kernel/Expr.h"

namespace ingot {

/// A kernel's parameter, and how to index it.
struct Tensor {
  Value buffer;
  prim::Layout layout;
  /// The buffer's address is a multiple of this many elements.
  int64_t alignment = 1;

  /// For the weights of a `prim.block_contract`, which are then read one at a time, as floats.
  /// The layout counts weights, of which `buffer` has `perElement` in each element.
  struct Blocks {
    Value scales;
    int64_t length, perElement;
  };
  std::optional<Blocks> blocks = {};

  /// What a load gives.
  Type loadedType() const { return computeType(elementOf(blocks ? blocks->scales : buffer)); }
};

/// A run of `count` elements along an axis, in vectors of `width` lanes. The default is a scalar.
struct Lanes {
  int64_t axis = 0, count = 1, width = 1;
};

/// A test that may be settled at compile time.
struct Condition {
  bool isNever = false;
  /// Null if the test always holds, or never does.
  Value value;

  bool isAlways() const { return !isNever && !value; }
};

using Exprs = SmallVector<Expr>;

class KernelBuilder : public ImplicitLocOpBuilder {
public:
  using ImplicitLocOpBuilder::ImplicitLocOpBuilder;

  Expr wrap(Value value) { return {*this, value}; }
  Expr constant(TypedAttr scalar, int64_t width = 1);
  Expr splat(Expr scalar, int64_t width);
  Expr lane(Expr vector, int64_t lane);

  /// The same memory as elements of another type.
  Value reinterpret(Value buffer, Type element);
  /// Appends a parameter to the function.
  Value addParameter(Type type, StringRef name);

  Value valueOf(const Index &index);
  /// Both operands are not negative.
  std::pair<Index, Index> divide(const Index &index, Extent divisor);
  Index lesser(const Index &index, Extent limit);
  /// The point of `shape` at a row-major position.
  Point unflatten(Index position, ShapeRef shape);

  /// `0 <= index < extent`, and `also`.
  Condition inRange(const Index &index, Extent extent, Condition also = {});
  Condition holds(ArrayRef<prim::Guard> guards, ArrayRef<Index> point, Condition also = {});
  void when(Condition condition, function_ref<void()> then, function_ref<void()> otherwise = {});
  Exprs choose(Condition condition, function_ref<Exprs()> then, function_ref<Exprs()> otherwise);

  /// A loop that runs once is no loop.
  void loop(const Index &begin, const Index &end, int64_t stride, function_ref<void(Index)> body);
  Exprs loop(const Index &begin, const Index &end, int64_t stride, Exprs carried,
             function_ref<Exprs(Index, Exprs)> body);
  /// A loop for each axis of `shape`.
  Exprs loopNest(ShapeRef shape, Exprs carried, function_ref<Exprs(Point, Exprs)> body);

  /// Is given where a tile starts and how long it is.
  using TileBody = function_ref<void(Index, int64_t)>;
  /// Covers the range with a loop over whole tiles, and a shorter one after it. Where that one's
  /// length is open, tiles of `tailSize`, or else of `size`, cover it: see `Index::limit`.
  void tiles(Extent begin, Extent end, int64_t size, TileBody body, int64_t tailSize = 0);
  /// Covers a range with tiles of which any may reach past its end.
  void limitedTiles(Extent begin, Extent end, int64_t size, TileBody body);
  /// Tile `number` of those that cover `extent`.
  void tile(const Index &number, Extent extent, int64_t size, TileBody body, int64_t tailSize = 0);

  /// Reads at `point` through the tensor's guards, if `needed`. Unused lanes are `padding` if that
  /// is given; otherwise they hold any value of the element type.
  Expr load(const Tensor &tensor, ArrayRef<Index> point, Lanes lanes = {}, Condition needed = {},
            TypedAttr padding = {});
  void store(const Tensor &tensor, ArrayRef<Index> point, ArrayRef<Expr> values, Lanes lanes = {});

private:
  /// A tensor of bf16 as the i16 that hold its bits.
  Tensor asBits(const Tensor &tensor);
  Expr loadFromBlocks(const Tensor &tensor, ArrayRef<Index> point, Condition needed);
  void storeLanes(const Tensor &tensor, ArrayRef<Index> point, ArrayRef<Expr> values, Lanes lanes);
  Expr loadGuardedLanes(const Tensor &tensor, ArrayRef<Index> point, Lanes lanes,
                        ArrayRef<prim::Guard> guards, Condition condition, Expr fill);
};

} // namespace ingot
