#include "codegen/cpu/pack/Winograd.h"

#include "codegen/cpu/Schedule.h"
#include "codegen/cpu/Weights.h"
#include "codegen/cpu/pack/Outliers.h"
#include "codegen/cpu/pack/Toom.h"
#include "codegen/generate/Program.h"
#include "dialect/prim/Access.h"
#include "dialect/prim/PrimBuilder.h"
#include "dialect/prim/Rewrite.h"

#include "mlir/IR/IRMapping.h"

namespace ingot::cpu {
namespace {

/// The axes of a convolution's factors.
enum Axis : uint8_t { Image, Row, Column, Output, TapRow, TapColumn, Channel, Axes };

bool variesByPixel(Value tensor) {
  prim::Layout layout = prim::resolve(tensor).layout;
  return layout.variesAlong(Image) || layout.variesAlong(Row) || layout.variesAlong(Column);
}

/// How many taps the window moves by along `place`, or 0 if that is no whole number.
int64_t strideOf(prim::ViewOp windows, Axis place, Axis tap) {
  if (shapeOf(windows)[place] == 1 || shapeOf(windows)[tap] == 1)
    return 1;
  int64_t stride = 0;
  for (AffineExpr index : windows.indices()) {
    Shape strides = prim::Linear::from(index, Axes).value().strides;
    if (stride == 0 && strides[tap] != 0)
      stride = strides[place] / strides[tap];
    if (strides[place] != stride * strides[tap])
      return 0;
  }
  return stride;
}

std::optional<ConvolutionSize> sizeOf(prim::ContractOp op) {
  auto windows = op.getLhs().getDefiningOp<prim::ViewOp>();
  // Transformed weights in half precision would lose too much, and in single would not be small.
  if (!windows || windows.getFill() || rankOf(windows) != Axes || rankOf(op.getInit()) != TapRow ||
      !prim::isWeights(op.getRhs()) || elementOf(op.getRhs()).isF16() ||
      shapeOf(windows).drop_front(Output).isOpen())
    return std::nullopt;

  ShapeRef extents = shapeOf(windows);
  ConvolutionSize size{
      extents[Image],
      {{{extents[Row], extents[TapRow], strideOf(windows, Row, TapRow)},
        {extents[Column], extents[TapColumn], strideOf(windows, Column, TapColumn)}}},
      extents[Channel],
      extents[Output],
      !elementOf(op.getInit()).isF32()};
  if (variesByPixel(op.getRhs()) || prim::resolve(windows).layout.variesAlong(Output) ||
      size.sides[0].stride < 1 || size.sides[1].stride < 1 || product(extents) == 0)
    return std::nullopt;
  return size;
}

/// The rows or the columns. Along a side that is not transformed, the products keep its taps.
struct Side : Toom {
  Side(ConvolutionSize::Side window, int64_t points, bool isInteger)
      : Toom(points, window.taps, isInteger), whole(window), keptTaps(window.taps / taps()) {}

  /// How many pixels some tiles read, and the reverse.
  Extent pixelsOf(Extent tiles) const { return (tiles * size() - 1) * whole.stride + whole.taps; }
  Extent tilesOf(Extent pixels) const {
    return floorDiv(floorDiv(pixels - whole.taps, whole.stride) + 1, size());
  }

  ConvolutionSize::Side whole;
  int64_t keptTaps;
};

class Rewriter {
public:
  Rewriter(prim::ContractOp op, const ConvolutionSize &written, WinogradSchedule schedule)
      : op(op), builder(op), written(written), size(written.inPairs()),
        down(size.sides[0], schedule.points[0], size.isInteger),
        across(size.sides[1], schedule.points[1], size.isInteger),
        points(down.points() * across.points()), gain(down.gain * across.gain),
        factorType(size.isInteger ? Type(builder.getI16Type()) : Type(builder.getF32Type())) {}

  /// Whether the transformed factors fit 16 bits, and the sums times their gain 32.
  bool isExact() {
    if (!size.isInteger)
      return true;
    int64_t input = rangeOf(elementOf(op.getLhs())).farthest(op.getLhsZero());
    int64_t weight = valuesIn(op.getRhs()).farthest(op.getRhsZero());
    return elementOf(op.getInit()).isInteger(32) &&
           input <= INT16_MAX / (down.windowGrowth * across.windowGrowth) &&
           weight <= INT16_MAX / (down.weightGrowth * across.weightGrowth) &&
           input * greatestWeightSum(op.getRhs(), Output, op.getRhsZero()) <= INT32_MAX >> shift();
  }

  void run(const Target &target) {
    Extent columns = ceilDiv(across.whole.results, across.size());
    Extent rows = ceilDiv(down.whole.results, down.size());
    int64_t tilesInRow = std::max<int64_t>(columns.typical(), 1);
    int64_t rowBytes =
        tilesInRow * points * (size.inputs * byteWidth(factorType) + size.outputs * 4);
    auto bandOf = [&](Extent count) -> Extent {
      int64_t band = winogradBandRows(target, count.typical(), tilesInRow, rowBytes);
      return band == count.typical() ? count : Extent(band);
    };
    bandRows = bandOf(rows);
    rows = bandRows == rows ? rows : roundUp(rows, bandRows);
    weights = transformWeights();

    // The image; those of the init and the extras that differ between pixels; and for floats, the
    // slack of each row.
    SmallVector<Value> images{paddedImage(down.pixelsOf(rows), across.pixelsOf(columns))};
    Shape shape{size.images, rows * down.size(), columns * across.size(), size.outputs};
    for (Value extra : llvm::make_filter_range(extras(), variesByPixel))
      images.push_back(builder.view(extra, shape, builder.axes(TapRow), anyFill(extra)));
    if (!size.isInteger)
      images.push_back(builder.broadcast(slackPast(builder, down.whole.results, shape[Row]),
                                         {size.images, shape[Row], 1, 1}));
    bool isSmall = bandOf(size.images * rows) == size.images * rows;
    for (auto [result, padded] : llvm::zip_equal(
             op.getResults(), isSmall ? computeTiles(images) : computeBands(images, Image)))
      result.replaceAllUsesWith(builder.view(padded, shapeOf(result), builder.axes(TapRow)));
    op.erase();
  }

private:
  int64_t phases() const { return size.inputs / written.inputs; }
  int shift() const { return llvm::countr_zero<uint64_t>(gain); }

  ValueRange extras() {
    return op->getOperands().drop_front(op.getInitMutable().getOperandNumber());
  }

  /// Results that lie past the image are dropped, so they may read anything.
  static TypedAttr anyFill(Value tensor) {
    TypedAttr own = prim::resolve(tensor).layout.fill;
    return own ? own : scalarAttr(elementOf(tensor), 0);
  }

  /// A scan over the images, and in each over bands of rows, whose transforms stay in the cache.
  SmallVector<Value> computeBands(ValueRange images, Axis along) {
    Extent count =
        along == Image ? size.images : down.tilesOf(shapeOf(images.front())[Row]) / bandRows;
    SmallVector<Value> bands;
    for (Value image : images) {
      Shape shape(shapeOf(image));
      bool isInput = bands.empty();
      Extent gap =
          along == Image ? Extent(1) : bandRows * down.size() * (isInput ? down.whole.stride : 1);
      shape[along] = along == Row && isInput ? down.pixelsOf(bandRows) : gap;
      SmallVector<AffineExpr> indices = builder.axes(TapRow, 1);
      indices[along] = indices[along] + builder.axis(0) * gap;
      bands.push_back(builder.view(image, joined(count, shape), indices));
    }
    SmallVector<Value> results = builder.scan(count, {}, bands, [&](ValueRange band) {
      return along == Image ? computeBands(band, Row) : computeTiles(band);
    });
    for (Value &result : results) {
      Shape shape(shapeOf(result).drop_front());
      shape[along] *= count;
      result = builder.reshape(result, shape);
    }
    return results;
  }

  SmallVector<Value> computeTiles(ValueRange images) {
    ShapeRef pixels = shapeOf(images.front());
    Shape tiles{pixels[Image], down.tilesOf(pixels[Row]), across.tilesOf(pixels[Column])};
    auto read = [&](const Side &side, Axis axis) {
      return side.points() == 1 ? pixels[axis] : tiles[axis];
    };
    SmallVector<Value> block;
    for (int64_t i : llvm::seq(points))
      block.push_back(inEachTile(images.front(),
                                 {pixels[Image], read(down, Row), read(across, Column)}, i,
                                 across.points()));
    Value inputs = transform(block, across.points(), imageZero, &Toom::window);

    // With points outermost, a tile's would lie a large power of two apart, in one set of the
    // cache.
    Shape terms =
        joined(tiles, {points, size.outputs, down.keptTaps, across.keptTaps, size.inputs});
    SmallVector<AffineExpr> at = builder.axes(std::ssize(terms));
    Value lhs = builder.view(inputs, terms,
                             {at[0], at[1] * down.whole.stride + at[5],
                              at[2] * across.whole.stride + at[6], at[3], at[7]});
    Value rhs = builder.view(weights, terms, {at[4], at[5], at[6], at[3], at[7]});
    SmallVector<Value> results =
        finish(builder.contract({lhs, rhs, 3}, elementOf(op.getInit())), images.drop_front());
    return size.isInteger ? results : mendOutliers(images, results);
  }

  /// Computes a band again, directly, if its transforms have lost too much.
  SmallVector<Value> mendOutliers(ValueRange images, ValueRange results) {
    Shape shape(shapeOf(results.front()));
    Shape pixels(shapeOf(images.front()));
    pixels[Column] *= phases();
    pixels.back() = written.inputs;
    Value image = builder.reshape(images.front(), pixels);
    Value isSpoilt = hasOutliers(builder, image, writtenWeights(), written,
                                 {down.size(), across.size()}, shape, images.back());
    return builder.repeatWhile(isSpoilt, results, [&](ValueRange) {
      SmallVector<AffineExpr> at = builder.axes(Axes);
      Value windows =
          builder.view(image, joined(shape, shapeOf(op.getLhs()).drop_front(TapRow)),
                       {at[Image], at[Row] * written.sides[0].stride + at[TapRow],
                        at[Column] * written.sides[1].stride + at[TapColumn], at[Channel]});
      SmallVector<Value> operands{windows, builder.broadcast(writtenWeights(), shapeOf(windows))};
      auto band = images.drop_front().begin();
      for (Value extra : extras())
        operands.push_back(variesByPixel(extra)
                               ? *band++
                               : builder.broadcast(builder.compact(extra, Output), shape));
      prim::Computation direct = prim::recreate(builder, op, operands, results.getTypes());
      direct->setAttr(program::fallback, builder.getUnitAttr());
      IRMapping mapping;
      op.getRegion().cloneInto(&direct->getRegion(0), mapping);
      SmallVector<Value> next{builder.scalar(elementOf(isSpoilt), 0)};
      llvm::append_range(next, direct->getResults());
      return next;
    });
  }

  /// `[outputs, taps, taps, inputs]`.
  Value writtenWeights() {
    SmallVector<AffineExpr> indices(Output, builder.getAffineConstantExpr(0));
    indices.append(builder.axes(Axes - Output));
    return builder.view(op.getRhs(), shapeOf(op.getRhs()).drop_front(Output), indices);
  }

  /// Pixel number `i`, in rows of `width`, of each of `counts` tiles of an image.
  Value inEachTile(Value image, ShapeRef counts, int64_t i, int64_t width) {
    return builder.view(image, joined(counts, shapeOf(image).back()),
                        {builder.axis(0), builder.axis(1) * down.size() + i / width,
                         builder.axis(2) * across.size() + i % width, builder.axis(3)});
  }

  /// The operands' shape, with the points before its last axis.
  Value transform(ValueRange block, size_t width, int32_t zero, Toom::Transform line) {
    SmallVector<Type> types(points, factorType);
    SmallVector<Value> parts = builder.mapMany(block, types, [&](ArrayRef<Expr> x) {
      auto centred = llvm::map_to_vector(x, [&](Expr e) { return zero ? e - zero : e; });
      return transformBlock(down, across, line, centred, width);
    });
    for (Value &part : parts)
      part = builder.reshape(part, joined(shapeOf(part).drop_back(), {1, size.inputs}));
    return builder.concat(parts, 3);
  }

  /// What the windows slide over. It is copied with its halo, which is faster than a test for each
  /// pixel of each tile.
  Value paddedImage(Extent height, Extent width) {
    auto windows = op.getLhs().getDefiningOp<prim::ViewOp>();
    SmallVector<AffineExpr> axes(Axes, builder.getAffineConstantExpr(0));
    axes[Image] = builder.axis(0);
    axes[size.sides[0].taps == 1 ? Row : TapRow] = builder.axis(1);
    axes[size.sides[1].taps == 1 ? Column : TapColumn] = builder.axis(2);
    axes[Channel] = builder.axis(3);
    auto indices = llvm::map_to_vector(windows.indices(),
                                       [&](AffineExpr index) { return index.replaceDims(axes); });
    auto pixels = [](ConvolutionSize::Side side) {
      return (side.results - 1) * side.stride + side.taps;
    };
    Value image = builder.view(
        windows.getSource(),
        {size.images, pixels(written.sides[0]), pixels(written.sides[1]), written.inputs}, indices);
    imageZero = op.getLhsZero();
    image = builder.view(image, {size.images, height, width * phases(), written.inputs},
                         builder.axes(TapRow), scalarAttr(elementOf(image), imageZero));
    if (!prim::resolve(image).layout.isContiguous())
      image = builder.map(image, factorType, [zero = std::exchange(imageZero, 0)](auto x) {
        return zero ? x[0] - zero : x[0];
      });
    return builder.reshape(image, {size.images, height, width, size.inputs});
  }

  Value transformWeights() {
    Shape shape{size.outputs, down.whole.taps, across.whole.taps, size.inputs};
    Value all = builder.view(
        writtenWeights(), {shape[0], shape[1], shape[2] * phases(), written.inputs},
        builder.axes(4),
        phases() == 1 ? TypedAttr() : scalarAttr(elementOf(op.getRhs()), op.getRhsZero()));
    if (phases() != 1)
      all = builder.reshape(builder.copy(all, elementOf(all)), shape);
    SmallVector<Value> block;
    for (int64_t i : llvm::seq(down.taps() * across.taps()))
      block.push_back(builder.view(all, {size.outputs, down.keptTaps, across.keptTaps, size.inputs},
                                   {builder.axis(0), builder.axis(1) + i / across.taps(),
                                    builder.axis(2) + i % across.taps(), builder.axis(3)}));
    return transform(block, across.taps(), op.getRhsZero(), &Toom::weights);
  }

  /// The gain's odd part has an inverse modulo 2^32.
  Expr withoutGain(Expr sum) const {
    if (!size.isInteger)
      return sum;
    return (sum * APInt(32, gain >> shift()).multiplicativeInverse().getSExtValue()) >> shift();
  }

  /// `arguments` are the init and the extras of one result.
  SmallVector<Expr> runBody(Expr sum, ArrayRef<Expr> arguments) {
    Block &body = *op.getBody();
    IRMapping mapping;
    mapping.map(body.getArgument(0), (withoutGain(sum) + arguments.front()).value());
    for (size_t i = 1; i < arguments.size(); ++i)
      mapping.map(body.getArgument(i), arguments[i].value());
    for (Operation &inner : body.without_terminator())
      builder.clone(inner, mapping);
    return llvm::map_to_vector(body.getTerminator()->getOperands(),
                               [&](Value value) { return Expr(builder, mapping.lookup(value)); });
  }

  SmallVector<Value> finish(Value products, ValueRange images) {
    Shape shape = joined(shapeOf(products).take_front(Output), size.outputs);
    SmallVector<Value> operands;
    SmallVector<Type> types;
    for (int64_t i : llvm::seq(points))
      operands.push_back(builder.reshape(builder.slice(products, 3, i, 1), shape));
    for (int64_t pixel : llvm::seq(down.size() * across.size())) {
      auto image = images.begin();
      for (Value extra : extras())
        operands.push_back(variesByPixel(extra) ? inEachTile(*image++, ShapeRef(shape).drop_back(),
                                                             pixel, across.size())
                                                : builder.compact(extra, Output));
      llvm::append_range(types, llvm::map_range(op.getResults(), elementOf));
    }
    size_t count = extras().size();
    SmallVector<Value> pixels = builder.mapMany(operands, types, [&](ArrayRef<Expr> x) {
      SmallVector<Expr> all;
      for (auto [i, sum] : llvm::enumerate(
               transformBlock(down, across, &Toom::results, x.take_front(points), across.points())))
        all.append(runBody(sum, x.slice(points + i * count, count)));
      return all;
    });
    return llvm::map_to_vector(llvm::seq(op.getNumResults()), [&](unsigned result) {
      return assemble(ArrayRef(pixels).drop_front(result), op.getNumResults());
    });
  }

  /// An image from every `gap`th of `pixels`.
  Value assemble(ArrayRef<Value> pixels, size_t gap) {
    ShapeRef tiles = shapeOf(pixels.front());
    Shape part{tiles[Image], tiles[Row], 1, tiles[Column], 1, size.outputs};
    SmallVector<Value> parts, rows;
    for (int64_t i : llvm::seq(down.size() * across.size()))
      parts.push_back(builder.reshape(pixels[i * gap], part));
    for (int64_t row : llvm::seq(down.size()))
      rows.push_back(builder.concat(ArrayRef(parts).slice(row * across.size(), across.size()), 4));
    return builder.reshape(builder.concat(rows, 2), {tiles[Image], tiles[Row] * down.size(),
                                                     tiles[Column] * across.size(), size.outputs});
  }

  prim::ContractOp op;
  prim::PrimBuilder builder;
  /// As the model has it, and as it is computed.
  ConvolutionSize written, size;
  Side down, across;
  int64_t points, gain;
  Type factorType;
  /// Rows of tiles that are computed together.
  Extent bandRows = 0;
  int32_t imageZero = 0;
  Value weights;
};

} // namespace

bool useWinograd(prim::ContractOp op, const Target &target, Tuning &tuning, int64_t modelBytes) {
  std::optional<ConvolutionSize> size = sizeOf(op);
  if (!size)
    return false;
  size->modelBytes = modelBytes;
  SmallVector<WinogradSchedule> schedules = winogradSchedules(target, size->inPairs());
  llvm::erase_if(schedules, [&](WinogradSchedule schedule) {
    return !schedule.isDirect() && !Rewriter(op, *size, schedule).isExact();
  });
  auto schedule = tuning.choose<WinogradSchedule>(op.getLoc(), size->text(), schedules);
  if (!schedule.isDirect())
    Rewriter(op, *size, schedule).run(target);
  return !schedule.isDirect();
}

} // namespace ingot::cpu
