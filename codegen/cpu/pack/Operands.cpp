#include "codegen/cpu/pack/Operands.h"

#include "codegen/cpu/Schedule.h"
#include "codegen/cpu/microtiles/ByteWeights.h"
#include "codegen/cpu/microtiles/MicroTile.h"
#include "codegen/cpu/microtiles/Tiles.h"
#include "codegen/cpu/pack/DepthBlocks.h"
#include "codegen/generate/Program.h"
#include "dialect/prim/Access.h"
#include "dialect/prim/PrimBuilder.h"
#include "dialect/prim/Rewrite.h"

namespace ingot::cpu {
namespace {

/// With fewer rows than this, reading the weights takes longer than multiplying by them.
constexpr int64_t fewRows = 4;

bool fits(IntRange range, int64_t zero, unsigned bits) {
  return llvm::isIntN(bits, range.min - zero) && llvm::isIntN(bits, range.max - zero);
}

class Packer {
public:
  Packer(const Target &target, Tuning &tuning, prim::ContractOp op)
      : target(target), tuning(tuning), op(op), builder(op), rank(rankOf(op.getInit())),
        lhs(op.getLhs()), rhs(op.getRhs()), init(op.getInit()), lhsZero(op.getLhsZero()),
        rhsZero(op.getRhsZero()), isInteger(!elementOf(init).isF32()) {}

  prim::MapOp run() {
    if (rank == 0 || product(shapeOf(lhs)) == 0 || elementOf(init).isInteger(64) ||
        (isInteger && !(fits(rangeOf(elementOf(lhs)), lhsZero, 16) &&
                        fits(rangeOf(elementOf(rhs)), rhsZero, 16))))
      return {};
    if (suitsRows()) {
      prepareRows();
      return conversion;
    }
    auto variesAlongColumns = [&](Value tensor) {
      return prim::resolve(tensor).layout.variesAlong(rank - 1);
    };
    if (!variesAlongColumns(lhs) && !variesAlongColumns(rhs)) {
      prepareColumn();
      return {};
    }
    if (!variesAlongColumns(rhs)) {
      std::swap(lhs, rhs);
      std::swap(lhsZero, rhsZero);
    }
    rhs = builder.compact(rhs, rank - 1);
    Extent rows = product(shapeOf(init)) / product(shapeOf(rhs).take_front(rank));
    if (!variesAlongColumns(lhs) && (prim::isWeights(rhs) || maybe(rows >= fewRows)))
      packProduct(rows);
    else if (prim::isWeights(rhs))
      packChannelwise();
    return conversion;
  }

private:
  /// With so few columns that a tile would waste most lanes, vectors should run along the depth.
  bool suitsRows() const {
    prim::Layout input = prim::resolve(lhs).layout;
    if (isInteger || !prim::isWeights(rhs) || input.variesAlong(rank - 1) ||
        shapeOf(rhs).drop_front(rank - 1).isOpen())
      return false;
    // A copy will take in the padding.
    input.guards.clear();
    prim::coalesce(&input, rank, input.rank());
    int64_t run = input.shape.back(), terms = product(ShapeRef(input.shape).drop_front(rank));
    // In iterations of a micro-kernel. Each sum along the depth takes a load, and ends by adding up
    // its lanes.
    int64_t vectors = terms / run * ceilDiv(run, target.lanes);
    int64_t cost = shapeOf(init).back() * (vectors * 3 / 2 + 2);
    return input.offset.strides.back() == 1 && run >= target.lanes && cost < terms &&
           2 * shapeOf(init).back() <= target.lanes;
  }

  void prepareRows() {
    Shape shape(shapeOf(lhs));
    prepareLhs(elementOf(lhs), 0, 1);
    op.getLhsMutable().assign(builder.reshape(lhs, shape));
    copyWeights();
  }

  /// In the order in which they are read.
  void copyWeights() {
    Value dense = builder.copy(builder.compact(rhs, rank), elementOf(rhs));
    op.getRhsMutable().assign(builder.broadcast(dense, shapeOf(rhs)));
  }

  /// With one column, vectors run along the pixels or the depth, and should not meet the padding.
  /// A copy takes that in, and keeps the input's dense axis.
  void prepareColumn() {
    if (prim::isWeights(rhs) && surely(product(shapeOf(builder.compact(rhs, rank))) <=
                                       product(shapeOf(prim::underlying(rhs)))))
      copyWeights();
    if (prim::resolve(lhs).layout.guards.empty())
      return;
    op.getLhsMutable().assign(copyUnderViews([&](Value source) {
      int64_t dense = denseAxis(source).value_or(rankOf(source) - 1);
      return builder.mapTransposed(source, dense, elementOf(source), [](auto x) { return x[0]; });
    }));
  }

  /// Sum of (x - z) w is sum of x w, less z times sum of w.
  void moveLhsZeroToInit() {
    if (lhsZero == 0)
      return;
    Type i32 = builder.getI32Type();
    Value correction = builder.contract(
        {builder.scalar(i32, -lhsZero), rhs, rankOf(rhs) - rank, {}, 0, rhsZero}, i32);
    Value sum = builder.map({builder.compact(init, rank), correction}, i32,
                            [](ArrayRef<Expr> x) { return x[0] + x[1]; });
    init = builder.broadcast(sum, shapeOf(init));
    lhsZero = 0;
  }

  /// Windows that overlap would each collect their channels from far apart. A copy does that once.
  void gatherChannels() {
    constexpr int64_t leastReads = 3;
    auto isApart = [&](Value x) {
      return std::abs(prim::resolve(x).layout.stride(rank - 1).typical()) > 1;
    };
    auto windows = lhs.getDefiningOp<prim::ViewOp>();
    if (!windows || !isApart(lhs) || shapeOf(init).back().typical() < target.lanes ||
        product(shapeOf(lhs)).typical() <
            leastReads * product(shapeOf(windows.getSource())).typical())
      return;
    Value image = windows.getSource();
    Value gathered = builder.sameViews(lhs, image, builder.copy(image, elementOf(image)));
    if (!isApart(gathered))
      lhs = gathered;
  }

  /// Weights with their channels last, and for integers ready for `kernel.dot`.
  void packChannelwise() {
    gatherChannels();
    bool isNarrow = isInteger && byteWidth(elementOf(lhs)) <= 2;
    bool widens = isNarrow && !target.favorsSize;
    bool usesDot = widens && target.dotOf(2)->form == DotInstruction::Form::Broadcast;
    if (isNarrow)
      moveLhsZeroToInit();
    Type element = widens ? builder.getIntegerType(usesDot ? 32 : 16) : elementOf(rhs);
    Value weights = builder.mapTransposed(rhs, rank - 1, element, [&](ArrayRef<Expr> w) {
      return usesDot ? (w[0] - rhsZero) & 0xffff : widens ? w[0] - rhsZero : w[0];
    });
    op.getLhsMutable().assign(lhs);
    op.getRhsMutable().assign(builder.broadcast(weights, shapeOf(lhs)));
    op.getInitMutable().assign(init);
    op.setLhsZero(lhsZero);
    op.setRhsZero(widens ? 0 : rhsZero);
    op.setLowHalves(usesDot);
  }

  void packProduct(Extent allRows) {
    // A model's several shapes share their weights, so all are packed as if for this many rows.
    constexpr int64_t typicalRows = 240;
    if (prim::isWeights(rhs) && op->getParentOfType<ModuleOp>()->hasAttr(program::shapes))
      allRows = typicalRows;
    int64_t rows = allRows.greatest();
    bool hasByteWeights = isInteger && fits(valuesIn(rhs), rhsZero, 8);
    bool takesBytes = isInteger && elementOf(lhs).isInteger(8) && constantUnder(rhs);
    // Bytes that need no spare groups are packed as any other weights.
    bool isPlain = takesBytes && hasByteWeights && target.dotOf(4) &&
                   target.dotOf(4)->sum == DotInstruction::Sum::Fused;
    std::optional<ByteWeights> bytes = takesBytes && !isPlain ? splitBytes(rows) : std::nullopt;
    // A partial group would multiply a neighbour by zero, and that may be infinite.
    bool isRounded = op->hasAttr(program::rounded) && isMultiple(shapeOf(lhs).back(), 2);
    int64_t group = isPlain || bytes ? 4 : isInteger || isRounded ? 2 : 1;
    DotInstruction dot = *(isRounded ? target.findDot(takesBf16) : target.dotOf(group));
    if (multipliesHalves(op, target))
      dot = *target.findDot(startsFromZero);
    auto [lhsElement, rhsElement] =
        packingFor(dot, elementOf(rhs),
                   hasByteWeights && target.lanes > 1 && (rows < fewRows || target.favorsSize));
    // Bytes move to the instruction's range, and wider integers to their zero point.
    int64_t shift = group == 4 ? rangeOf(lhsElement).min - rangeOf(elementOf(lhs)).min : -lhsZero;
    Extent runLength = withMergedDepth(lhs).shape.back();
    // A short run leaves most lanes idle, so windows are written out if that takes little memory.
    Extent wholeDepth = product(shapeOf(lhs).drop_front(rank));
    if (dot.form == DotInstruction::Form::AlongDepth && runLength < 2 * target.lanes &&
        runLength < wholeDepth && wholeDepth <= 2 * shapeOf(init).back())
      lhs =
          builder.broadcast(builder.copy(builder.compact(lhs, rank), elementOf(lhs)), shapeOf(lhs));
    prepareLhs(lhsElement, shift, group);
    lhsZero += static_cast<int32_t>(shift);
    moveLhsZeroToInit();

    ShapeRef depth = shapeOf(lhs).drop_front(rank);
    // A copy may have longer runs, or shorter ones.
    if (bytes && depth.back() != runLength)
      bytes->regroup(depth.back());
    Extent groups = product(depth.drop_back()) * ceilDiv(depth.back(), group);
    const DotInstruction *matrix =
        target.findDot([](auto &known) { return known.form == DotInstruction::Form::Matrix; });
    if (matrix && isPlain && rows > 1 && depth.back() % 8 == 0)
      dot = *matrix;
    auto size =
        GemmSize::of(allRows, shapeOf(init).back(), groups, dot,
                     product(shapeOf(rhs).take_front(rank - 1)), bytes ? bytes->narrowGroups() : 0);
    // A tuning file may have a schedule for the whole depth.
    if (int64_t length = depthBlockLength(target, size); length && !runLength.isOpen() &&
                                                         runLength == product(depth) &&
                                                         !tuning.names(size.text())) {
      conversion = {};
      for (prim::ContractOp block : splitDepth(op, length * group))
        packOperands(block, target, tuning);
      return;
    }
    int64_t vectors = std::min<int64_t>(ceilDiv(size.columns, target.lanes), 2);
    if (target.packsForTiles && (group == 4 || isRounded) &&
        gainsFromTiles(size, lineLength(), ceilDiv(depth.back(), group)))
      op->setAttr(program::suitsTiles, builder.getUnitAttr());
    else
      vectors = chooseGemmSchedule(target, size, tuning, op.getLoc()).vectors;
    int64_t width = vectors * target.lanes;
    Value panels = bytes ? bytes->panels(builder, width) : packRhs(rhsElement, dot, width);
    auto packed = prim::PackedContractOp::create(
        builder, op.getResultTypes(), lhs, forEachRow(panels), init, op.getOperandList(), group,
        target.lanes, size.narrowGroups, bytes ? bytes->spareGroups() : 0, dot.name);
    packed->setDiscardableAttrs(op->getDiscardableAttrDictionary());
    packed.getRegion().takeBody(op.getRegion());
    op->replaceAllUsesWith(packed);
    op.erase();
  }

  /// How many rows follow each other at one distance.
  Extent lineLength() const {
    prim::Layout input = prim::resolve(lhs).layout;

    Extent length = 1, stride = 0;
    for (int64_t axis : llvm::reverse(llvm::seq(rank - 1))) {
      if (input.shape[axis] == 1 || shapeOf(rhs)[axis] != 1)
        continue;
      if (length == 1)
        stride = input.stride(axis);
      if (input.stride(axis) != stride * length)
        break;
      length *= input.shape[axis];
    }
    return length;
  }

  std::optional<ByteWeights> splitBytes(int64_t rows) const {
    std::optional<WeightMatrices> matrices = WeightMatrices::read(rhs, rank - 1, rhsZero);
    if (!matrices)
      return std::nullopt;
    return ByteWeights::split(target, *matrices, withMergedDepth(lhs).shape.back(), rows < fewRows);
  }

  /// `panels` ends in the axes of panels, groups and columns.
  Value forEachRow(Value panels) {
    ShapeRef own = shapeOf(panels).take_back(3);
    return builder.broadcast(
        builder.reshape(panels, joined(shapeOf(rhs).take_front(rank - 1), own)),
        joined(shapeOf(init).drop_back(), own));
  }

  prim::Layout withMergedDepth(Value tensor) const {
    prim::Layout layout = prim::resolve(tensor).layout;
    prim::coalesce(&layout, rank, layout.rank());
    return layout;
  }

  static std::optional<int64_t> denseAxis(Value tensor) {
    Shape strides = prim::resolve(tensor).layout.offset.strides;
    const auto *dense = llvm::find(strides, 1);
    return dense == strides.end() ? std::nullopt : std::optional(dense - strides.begin());
  }

  /// If the last axis picks one of a few planes, such as a picture's colours, the axis that is
  /// dense. Planes are slow to interleave.
  static std::optional<int64_t> axisWithinPlanes(Value tensor) {
    constexpr int64_t fewPlanes = 4;
    prim::Layout layout = prim::resolve(tensor).layout;
    return layout.rank() > 0 && layout.offset.strides.back().typical() > 1 &&
                   surely(layout.shape.back() <= fewPlanes)
               ? denseAxis(tensor)
               : std::nullopt;
  }

  /// Leaves `lhs` of the given type, free of guards, with its depth merged, and with groups that
  /// lie side by side. Where the last group is partial, the buffer is one that can be lengthened.
  void prepareLhs(Type element, int64_t shift, int64_t group) {
    auto convert = [&](Value source) {
      auto moved = [&](ArrayRef<Expr> x) { return shift ? x[0] + shift : x[0]; };
      std::optional<int64_t> axis = group == 1 ? axisWithinPlanes(source) : std::nullopt;
      Value copy = axis ? builder.mapTransposed(source, *axis, element, moved)
                        : builder.map(source, element, moved);
      conversion = prim::underlying(copy).getDefiningOp<prim::MapOp>();
      return copy;
    };
    auto hasGroups = [&](const prim::Layout &layout) {
      return group == 1 || layout.shape.back() == 1 || layout.offset.strides.back() == 1;
    };
    Value original = lhs;
    prim::Layout layout = withMergedDepth(lhs);
    if (!layout.guards.empty() || elementOf(lhs) != element || shift || !hasGroups(layout) ||
        layout.shape.back() % group != 0 || (element.isF16() && multipliesHalves(op, target))) {
      lhs = copyUnderViews(convert);
      if (!hasGroups(withMergedDepth(lhs)))
        lhs = builder.broadcast(convert(builder.compact(original, rank)), shapeOf(original));
    }
    lhs = builder.reshape(lhs, withMergedDepth(lhs).shape);
  }

  /// Copies the smallest tensor in `lhs`'s chain of views that has all the padding, so that
  /// overlapping windows are not written out, and returns the same views of the copy.
  Value copyUnderViews(function_ref<Value(Value)> copy) {
    SmallVector<Value> chain{lhs};
    for (Value root = prim::resolve(lhs).root; chain.back() != root;) {
      auto view = chain.back().getDefiningOp<prim::ViewOp>();
      if (view && view.getFill() && prim::resolve(view).layout.fill)
        break;
      chain.push_back(chain.back().getDefiningOp()->getOperand(0));
    }
    Value smallest = *llvm::min_element(llvm::reverse(chain), [](Value a, Value b) {
      return product(shapeOf(a)).typical() < product(shapeOf(b)).typical();
    });
    return builder.sameViews(lhs, smallest, copy(smallest));
  }

  Value packRhs(Type element, DotInstruction dot, int64_t width) {
    int64_t group = dot.group();
    ShapeRef depth = shapeOf(lhs).drop_front(rank);
    ShapeRef batch = shapeOf(rhs).take_front(rank - 1);
    Value source = builder.reshape(rhs, joined(shapeOf(rhs).take_front(rank), depth));
    if (takesBf16(dot))
      source = builder.copy(source, builder.getBF16Type());
    Extent panels = ceilDiv(shapeOf(init).back(), width);
    Shape groups = joined(depth.drop_back(), ceilDiv(depth.back(), group));
    // The words of a run, by group and column unless the instruction wants another order.
    bool isByColumn = dot.form == DotInstruction::Form::AlongDepth;
    bool inPlanes = dot.form == DotInstruction::Form::ByLane && group == 2;
    bool inBlocks = dot.form == DotInstruction::Form::Matrix;
    Shape run = isByColumn ? Shape{width, groups.back()}
                : inPlanes ? Shape{groups.back(), width / target.lanes, 2, target.lanes / 2}
                : inBlocks ? Shape{groups.back() / 2, width, 2}
                           : Shape{groups.back(), width};
    Shape shape = joined(joined(joined(batch, panels), ShapeRef(groups).drop_back()), run);
    SmallVector<AffineExpr> at = builder.axes(std::ssize(run), rankOf(source) - 1);

    SmallVector<Value> members;
    for (int64_t member = 0; member < group; ++member) {
      SmallVector<AffineExpr> indices = builder.axes(rankOf(source));
      AffineExpr column = inPlanes ? at[1] * target.lanes + at[3] * 2 + member : at[!isByColumn];
      indices[rank - 1] = indices[rank - 1] * width + column;
      indices.back() = inPlanes ? at[0] * 2 + at[2]
                                : (inBlocks ? at[0] * 2 + at[2] : at[isByColumn]) * group + member;
      members.push_back(
          builder.view(source, shape, indices, scalarAttr(elementOf(source), rhsZero)));
    }
    Value words = builder.map(members, element, [&](ArrayRef<Expr> weights) {
      if (group == 1)
        return weights[0];
      if (takesBf16(dot))
        return bitcast(weights[1]) | ((bitcast(weights[0]) >> 16) & 0xffff);
      // The last member keeps its sign, so the word is in its type's range.
      int64_t bits = element.getIntOrFloatBitWidth() / group;
      Expr word = weights.back() - rhsZero;
      for (Expr weight : llvm::reverse(weights.drop_back()))
        word = (word << bits) | ((weight - rhsZero) & llvm::maxUIntN(bits));
      return word;
    });
    if (pairsColumns(element, width, target.lanes)) {
      Value apart = builder.reshape(words, {product(shape) / (2 * target.lanes), 2, target.lanes});
      words = builder.copy(builder.transpose(apart, {0, 2, 1}), element);
    }
    return builder.reshape(words, {product(batch), panels, product(groups), width});
  }

  const Target &target;
  Tuning &tuning;
  prim::ContractOp op;
  prim::PrimBuilder builder;
  int64_t rank;
  Value lhs, rhs, init;
  int32_t lhsZero, rhsZero;
  bool isInteger;
  prim::MapOp conversion;
};

} // namespace

bool multipliesHalves(prim::ContractOp op, const Target &target) {
  return target.precision == Precision::Fp16 && target.findDot(startsFromZero) &&
         elementOf(op.getRhs()).isF16() && constantUnder(op.getRhs());
}

prim::MapOp packOperands(prim::ContractOp op, const Target &target, Tuning &tuning) {
  Tuning none;
  return Packer(target, op->hasAttr(program::fallback) ? none : tuning, op).run();
}

} // namespace ingot::cpu
