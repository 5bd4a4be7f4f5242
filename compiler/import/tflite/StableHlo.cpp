// The StableHLO operators that LiteRT runs, and their TFLite twins. All work on stored values.
#include "compiler/import/common/Blocks.h"
#include "compiler/import/common/Reducers.h"
#include "compiler/import/tflite/Operators.h"

namespace ingot::tflite {
namespace {

using enum schema::Builtin;

/// A list of options with `count` entries. An omitted list holds `fallback`, if there is one.
Shape entriesOf(Node &node, const flatbuffers::Vector<int64_t> *stored, int64_t count,
                StringRef role, std::optional<int64_t> fallback = {}) {
  Shape entries = toShape(stored);
  if (entries.empty() && fallback)
    entries.assign(count, *fallback);
  bool fits = std::ssize(entries) == count &&
              llvm::all_of(entries, [](int64_t entry) { return llvm::isInt<32>(entry); });
  return node.require(fits, Twine(count) + " entries of 32 bits for its " + role) ? entries
                                                                                  : Shape(count, 1);
}

/// A list of different axes of a tensor of `rank`.
Shape axesIn(Node &node, const flatbuffers::Vector<int64_t> *stored, int64_t rank, StringRef role) {
  Shape axes = toShape(stored);
  node.require(std::ssize(axes) <= rank && llvm::all_of(axes,
                                                        [&](int64_t axis) {
                                                          return axis >= 0 && axis < rank &&
                                                                 llvm::count(axes, axis) == 1;
                                                        }),
               "different " + role + " below " + Twine(rank));
  return axes;
}

template <Reduction kind>
void importPair(Node &node) {
  Value lhs = node.plainInput(0);
  node.define(combinePair(node, kind, lhs, node.plainInput(1)));
}

void importAnd(Node &node) {
  Value lhs = node.plainInput(0);
  BinaryKind kind = isBool(node.input(0)) ? BinaryKind::And : BinaryKind::BitAnd;
  node.define(node.binary(kind, lhs, node.plainInput(1)));
}

/// What a subgraph of two arguments does with them. Nothing if it returns the second.
std::optional<Reduction> reducerIn(Node &node, int32_t index) {
  const File &file = node.graph.program.file;
  if (!node.require(index >= 0 && std::cmp_less(index, file.model().subgraphs()->size()),
                    "a subgraph that combines two elements"))
    return std::nullopt;
  const schema::Subgraph &body = node.graph.subgraph(index);
  Shape arguments = toShape(body.inputs()), results = toShape(body.outputs());
  const auto &operators = list(body.operators());
  if (arguments.size() == 2 && operators.size() == 0 && results == Shape{arguments[1]})
    return std::nullopt;
  const schema::Operator *op = operators.size() == 1 ? operators[0] : nullptr;
  bool combines =
      op && arguments.size() == 2 && toShape(op->outputs()) == results &&
      std::ranges::is_permutation(toShape(op->inputs()), arguments) &&
      orDefaults(op->options_as_AddOptions()).activation() == schema::Activation::NONE &&
      orDefaults(op->options_as_MulOptions()).activation() == schema::Activation::NONE;
  schema::Builtin code = combines ? file.code(*op) : CUSTOM;
  if (code == STABLEHLO_ADD || code == ADD)
    return Reduction::Sum;
  if (code == STABLEHLO_MULTIPLY || code == MUL)
    return Reduction::Product;
  if (code == STABLEHLO_MAXIMUM || code == MAXIMUM || code == LOGICAL_OR)
    return Reduction::Max;
  node.require(code == STABLEHLO_MINIMUM || code == MINIMUM || code == LOGICAL_AND,
               "a subgraph that is one sum, product, maximum or minimum of its arguments");
  return Reduction::Min;
}

void importHloPad(Node &node) {
  const auto &options = node.options<schema::HloPadOptions>();
  Value x = node.plainInput(0), fill = node.scalarInput(1);
  int64_t rank = rankOf(node.input(0));
  Shape before = entriesOf(node, options.before(), rank, "low padding");
  Shape after = entriesOf(node, options.after(), rank, "high padding");
  Shape gaps = entriesOf(node, options.gaps(), rank, "interior padding");
  for (int64_t axis : llvm::seq(rank))
    x = padOrCrop(node, spread(node, x, axis, gaps[axis], fill), axis, before[axis], after[axis],
                  fill);
  node.define(x);
}

/// An input with an entry for each axis of the first.
Shape perAxis(Node &node, size_t i, StringRef role) {
  Shape entries(node.integers(i, role));
  int64_t rank = rankOf(node.input(0));
  return node.require(std::ssize(entries) == rank, "its " + role + " for each axis")
             ? entries
             : Shape(rank, 1);
}

void importDilate(Node &node) {
  Value x = node.plainInput(0), fill = node.scalarInput(2);
  for (auto [axis, dilation] : llvm::enumerate(perAxis(node, 1, "dilation")))
    x = spread(node, x, static_cast<int64_t>(axis), dilation - 1, fill);
  node.define(x);
}

/// Reduces one axis after another. The first value, input 1, counts once in each window.
void defineWindows(Node &node, Reduction kind, Value x, const Shape &window, const Shape &strides,
                   const Shape &dilations) {
  if (node.failed())
    return;
  Type element = elementOf(x);
  if (isBool(x))
    kind = kind == Reduction::Sum || kind == Reduction::Max ? Reduction::Max : Reduction::Min;
  else
    x = node.cast(x, computeType(element));
  for (int64_t axis : llvm::seq(std::ssize(window))) {
    if (!node.require(window[axis] > 0 && dilations[axis] > 0, "positive windows and dilations") ||
        (window[axis] == 1 && strides[axis] == 1))
      continue;
    x = node.move<FramesOp>(x, axis, (window[axis] - 1) * dilations[axis] + 1, strides[axis]);
    x = node.reduce(kind, node.slice(x, axis + 1, 0, window[axis], dilations[axis]), axis + 1);
  }
  x = node.cast(x, element);
  node.define(combinePair(node, kind, x, node.scalarInput(1)));
}

void importReduceWindow(Node &node) {
  using enum Reduction;
  constexpr std::array kinds{Sum, Product, Min, Max, Min, Max};
  auto function = static_cast<size_t>(node.options<schema::ReduceWindowOptions>().function()) - 1;
  Shape window = perAxis(node, 2, "window"), strides = perAxis(node, 3, "stride");
  Shape dilations = perAxis(node, 4, "dilation");
  if (node.require(function < kinds.size(), "a known function"))
    defineWindows(node, kinds[function], node.plainInput(0), window, strides, dilations);
}

void importHloReduceWindow(Node &node) {
  const auto &options = node.options<schema::HloReduceWindowOptions>();
  int64_t rank = rankOf(node.input(0));
  Shape window = entriesOf(node, options.window(), rank, "window");
  Shape strides = entriesOf(node, options.strides(), rank, "strides", 1);
  Shape dilations = entriesOf(node, options.dilations(), rank, "window dilations", 1);
  Shape spacing = entriesOf(node, options.input_dilations(), rank, "base dilations", 1);
  Shape padding = entriesOf(node, options.padding(), 2 * rank, "padding", 0);
  Value x = node.plainInput(0), fill = node.scalarInput(1);
  for (int64_t axis : llvm::seq(rank))
    x = padOrCrop(node, spread(node, x, axis, spacing[axis] - 1, fill), axis, padding[2 * axis],
                  padding[2 * axis + 1], fill);
  std::optional<Reduction> kind = reducerIn(node, options.body());
  if (node.require(kind.has_value(), "a subgraph that combines two elements"))
    defineWindows(node, *kind, x, window, strides, dilations);
}

/// The windows of input 0 that a gather reads or a scatter writes, at the starts in input 1.
class IndexedWindows {
public:
  template <typename Options>
  IndexedWindows(Node &node, const Options &options)
      : node(node), extents(shapeOf(node.input(0))), starts(node.plainInput(1)) {
    int64_t rank = std::ssize(extents), vectorAxis = options.vector_axis();
    indexed = axesIn(node, options.indexed_axes(), rank, "indexed axes");
    collapsed = axesIn(node, options.collapsed_axes(), rank, "collapsed axes");
    if (!node.require(rank > 0 && vectorAxis >= 0 && vectorAxis <= rankOf(node.input(1)),
                      "an input of rank 1 or more, and an axis of index vectors"))
      return;
    if (vectorAxis == rankOf(starts))
      starts = node.reshape(starts, joined(shapeOf(starts), 1));
    starts = node.cast(node.moveAxis(starts, vectorAxis, -1), node.attributes().getI64Type());
    if (node.failed())
      return;
    batch = Shape(shapeOf(starts).drop_back());
    starts = node.reshape(starts, {product(batch), std::ssize(indexed)});
    int64_t kept = rank - std::ssize(collapsed), all = std::ssize(batch) + kept;
    Shape inner = axesIn(node, options.window_axes(), all, "window axes");
    node.require(std::ssize(inner) == kept && llvm::is_sorted(inner),
                 "window axes in rising order, one for each axis that is not collapsed");
    for (int64_t axis : llvm::seq(all))
      if (!llvm::is_contained(inner, axis))
        order.push_back(axis);
    order.append(inner);
  }

  Value gather(const Shape &window) {
    Shape shape = batch, back;
    for (int64_t axis : llvm::seq(std::ssize(extents)))
      if (node.require(window[axis] >= 0 && window[axis] <= extents[axis], "windows that fit") &&
          !llvm::is_contained(collapsed, axis))
        shape.push_back(window[axis]);
    for (int64_t axis : llvm::seq(std::ssize(order)))
      back.push_back(llvm::find(order, axis) - order.begin());
    Value found = node.move<GatherOp>(node.plainInput(0), positions(window, /*clamped=*/true), 0);
    return node.transpose(node.reshape(found, shape), back);
  }

  /// An element that lies outside the input goes to a spare row.
  Value scatter(Value updates, std::optional<Reduction> kind) {
    updates = node.transpose(updates, order);
    if (node.failed() || !node.require(shapeOf(updates).take_front(batch.size()) == batch,
                                       "a window of updates for each index vector"))
      return {};
    ShapeRef sizes = shapeOf(updates).drop_front(batch.size());
    Shape window, strides;
    for (int64_t axis : llvm::seq(std::ssize(extents)))
      window.push_back(llvm::is_contained(collapsed, axis) ? Extent(1) : sizes.consume_front());
    Value places = positions(window, /*clamped=*/false);
    if (node.failed())
      return {};
    ShapeRef outer = extents.take_front(shapeOf(places).back());
    int64_t rows = product(outer), width = product(extents.drop_front(outer.size()));
    int64_t count = product(shapeOf(places).drop_back());
    for (size_t axis : llvm::seq(outer.size()))
      strides.push_back(product(outer.drop_front(axis + 1)));
    Type i64 = elementOf(places);
    Value isAfter = node.compare(Comparison::GreaterEqual, places, node.like(places, 0));
    Value isBefore = node.compare(Comparison::Less, places, node.constant(outer, i64));
    Value isInside =
        node.reduce(Reduction::Min, node.binary(BinaryKind::And, isAfter, isBefore), 2);
    Value row = node.reduce(Reduction::Sum, node.mul(places, node.constant(strides, i64)), 2);
    row = node.reshape(node.select(isInside, row, node.like(row, static_cast<double>(rows))),
                       {count, 1});
    Value base = node.reshape(node.plainInput(0), {rows, width});
    base = padOrCrop(node, base, 0, 0, 1, node.like(base, 0));
    updates = node.reshape(updates, {count, width});
    base = kind ? scatterReducing(node, *kind, base, row, updates)
                : node.move<ScatterOp>(base, row, updates);
    return node.reshape(node.slice(base, 0, 0, rows), extents);
  }

private:
  /// `[windows, places in a window, axes]`. The last axes, which every window fills, are left out.
  Value positions(const Shape &window, bool clamped) {
    int64_t depth = std::ssize(extents);
    while (depth > 1 && window[depth - 1] == extents[depth - 1] &&
           !llvm::is_contained(indexed, depth - 1))
      --depth;
    ShapeRef sizes = ShapeRef(window).take_front(depth);
    Type i64 = node.attributes().getI64Type();
    if (node.failed())
      return {};
    Values columns;
    for (int64_t axis : llvm::seq(depth)) {
      const Extent *entry = llvm::find(indexed, axis);
      Value start = entry == indexed.end() ? node.zeros({product(batch), 1}, i64)
                                           : node.slice(starts, 1, entry - indexed.begin(), 1);
      if (clamped) {
        start = node.maximum(start, node.scalar(0, i64));
        start =
            node.minimum(start, node.scalar(static_cast<double>(extents[axis] - sizes[axis]), i64));
      }
      Value offsets = node.reshape(node.iota(sizes[axis], i64), {sizes[axis], 1});
      offsets = node.broadcast(offsets, {product(sizes.take_front(axis)), sizes[axis],
                                         product(sizes.drop_front(axis + 1))});
      Value places = node.add(start, node.reshape(offsets, product(sizes)));
      columns.push_back(node.reshape(places, {product(batch), product(sizes), 1}));
    }
    return node.concat(columns, 2);
  }

  Node &node;
  ShapeRef extents;
  /// `[windows, indexed axes]`.
  Value starts;
  Shape indexed, collapsed, batch;
  /// The axes of a gather's result or a scatter's updates: those of the batch, then the window's.
  Shape order;
};

void importHloGather(Node &node) {
  const auto &options = node.options<schema::HloGatherOptions>();
  Shape window = entriesOf(node, options.window(), rankOf(node.input(0)), "slice sizes");
  node.define(IndexedWindows(node, options).gather(window));
}

void importHloScatter(Node &node) {
  const auto &options = node.options<schema::HloScatterOptions>();
  std::optional<Reduction> kind = reducerIn(node, options.body());
  IndexedWindows windows(node, options);
  node.define(windows.scatter(node.plainInput(2), kind));
}

} // namespace

ArrayRef<Entry> stableHloOperators() {
  static constexpr Entry table[] = {
      {STABLEHLO_ADD, importPair<Reduction::Sum>, 2, Any},
      {STABLEHLO_MULTIPLY, importPair<Reduction::Product>, 2, Any},
      {STABLEHLO_MAXIMUM, importPair<Reduction::Max>, 2, Any},
      {STABLEHLO_MINIMUM, importPair<Reduction::Min>, 2, Any},
      {STABLEHLO_AND, importAnd, 2, Any & ~Float},
      {STABLEHLO_PAD, importHloPad, 2, Any},
      {DILATE, importDilate, 3, Any},
      {REDUCE_WINDOW, importReduceWindow, 5, Any & ~Float16},
      {STABLEHLO_REDUCE_WINDOW, importHloReduceWindow, 2, Any & ~Float16},
      {STABLEHLO_GATHER, importHloGather, 2, Any},
      {STABLEHLO_SCATTER, importHloScatter, 3, Any},
  };
  return table;
}

} // namespace ingot::tflite
