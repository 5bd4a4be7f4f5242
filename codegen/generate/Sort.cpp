// Problem's two ways to sort: one for a thread that has a row to itself, and one for a work-item
// that has a single key.
#include "codegen/generate/Problem.h"

namespace ingot {
namespace {

/// A key and where it was.
struct Ranked {
  Expr key, position;

  Expr precedes(const Ranked &other) const {
    if (key.type().isInteger(32)) {
      Expr own = joinedKey();
      return own > other.joinedKey();
    }
    Expr isGreater = key > other.key, isEqual = equal(key, other.key);
    return isGreater | (isEqual & (position < other.position));
  }

private:
  Expr joinedKey() const {
    Expr high = toI64(key) << 32;
    return high - toI64(position);
  }
};

Expr integerOf(KernelBuilder &builder, const Index &index) {
  return builder.wrap(
      builder.createOrFold<arith::IndexCastOp>(builder.getI32Type(), builder.valueOf(index)));
}

Index indexBelow(Expr integer, Extent limit) {
  ImplicitLocOpBuilder &builder = integer.builder();
  return {arith::IndexCastOp::create(builder, builder.getIndexType(), integer.value()),
          {0, limit - 1}};
}

/// A binary heap in one row of a sort's results. Each entry comes after its children in the final
/// order, so the root is the first to give way to a better key.
class Heap {
public:
  Heap(KernelBuilder &builder, const Problem &problem, const Point &row)
      : builder(builder), outputs(problem.outputs), row(row), capacity(problem.shape.back()) {}

  Ranked load(const Index &slot) const {
    Expr key = builder.load(outputs[0], joined(row, slot));
    return {key, builder.load(outputs[1], joined(row, slot))};
  }

  void store(const Index &slot, const Ranked &entry) const {
    builder.store(outputs[0], joined(row, slot), entry.key);
    builder.store(outputs[1], joined(row, slot), entry.position);
  }

  /// Puts `entry` in place of `slot` among the first `size`, and lets it sink. The loop has a fixed
  /// length. Once the hole has come to rest, what is written there is overwritten at the end.
  void siftDown(const Index &slot, const Ranked &entry, const Index &size) const {
    Expr last = integerOf(builder, size - 1);
    Exprs hole =
        builder.loop(0, levels(), 1, {integerOf(builder, slot)}, [&](const Index &, Exprs at) {
          Expr hasChild = at[0] < ((last + 1) >> 1);
          Expr left = select(hasChild, at[0] * 2 + 1, last), right = min(left + 1, last);
          Ranked a = load(indexBelow(left, capacity)), b = load(indexBelow(right, capacity));
          // As a sum, since compilers turn a choice between the two into a branch.
          Expr next = left + select(a.precedes(b), left.constant(int64_t{1}), 0);
          Ranked child = load(indexBelow(next, capacity));
          Expr sinks = hasChild & entry.precedes(child);
          store(indexBelow(at[0], capacity), child);
          return Exprs{select(sinks, next, at[0])};
        });
    store(indexBelow(hole[0], capacity), entry);
  }

private:
  Index levels() const {
    if (!capacity.isOpen())
      return llvm::Log2_64(capacity);
    return indexBelow(31 - countLeadingZeros(integerOf(builder, capacity)), 32);
  }

  KernelBuilder &builder;
  ArrayRef<Tensor> outputs;
  const Point &row;
  Extent capacity;
};

} // namespace

void Problem::sortRow(KernelBuilder &builder, const Point &row) const {
  builder.when(builder.inRange(0, shape.back()), [&] { sortHeap(builder, row); });
}

void Problem::sortHeap(KernelBuilder &builder, const Point &row) const {
  const Tensor &keys = extras.front();
  Extent count = shape.back();
  Heap heap(builder, *this, row);
  auto candidate = [&](const Index &i) {
    Expr key = builder.load(keys, joined(row, i));
    return Ranked{key, integerOf(builder, i)};
  };
  builder.loop(count / 2, count, 1, [&](const Index &i) { heap.store(i, candidate(i)); });
  builder.loop(0, count / 2, 1, [&](const Index &i) {
    Index slot = count / 2 - 1 - i;
    heap.siftDown(slot, candidate(slot), count);
  });
  // A later key has to be greater than the root's, since an equal one comes after it.
  builder.loop(
      count, keys.layout.shape.back(), 1, {heap.load(0).key}, [&](const Index &i, Exprs least) {
        Ranked next = candidate(i);
        auto admit = [&] {
          heap.siftDown(0, next, count);
          return Exprs{heap.load(0).key};
        };
        return builder.choose({false, (next.key > least[0]).value()}, admit, [&] { return least; });
      });
  builder.loop(0, count - 1, 1, [&](const Index &i) {
    Index end = count - 1 - i;
    Ranked moved = heap.load(end);
    heap.store(end, heap.load(0));
    heap.siftDown(0, moved, end);
  });
}

void Problem::rankKey(KernelBuilder &builder, const Point &point) const {
  const Tensor &keys = extras.front();
  Point row(ArrayRef<Index>(point).drop_back());
  Expr key = builder.load(keys, point);
  Ranked own{key, integerOf(builder, point.back())};
  Expr rank = builder
                  .loop(0, keys.layout.shape.back(), 1, {own.position.constant(int64_t{0})},
                        [&](const Index &i, Exprs before) {
                          Expr other = builder.load(keys, joined(row, i)), more = before[0] + 1;
                          Expr isBefore = Ranked{other, integerOf(builder, i)}.precedes(own);
                          return Exprs{select(isBefore, more, before[0])};
                        })
                  .front();
  builder.when({false, (rank < shape.back()).value()},
               [&] { Heap(builder, *this, row).store(indexBelow(rank, shape.back()), own); });
}

} // namespace ingot
