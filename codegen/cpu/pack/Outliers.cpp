#include "codegen/cpu/pack/Outliers.h"

namespace ingot::cpu {

/// How many times the energy of a window's pixels a tile's may have, on average. The error then
/// grows by the root of this, from a few millionths of a typical result.
constexpr double mostContrast = 32;

/// Each tap's share of the weights' energy. A tap that a mask has zeroed hides no outlier.
static Value tapShares(prim::PrimBuilder &builder, Value weights) {
  Type f32 = builder.getF32Type();
  Value byTap = builder.transpose(weights, {1, 2, 0, 3});
  Value energies = builder.contract({byTap, byTap, 2}, f32);
  Value total = builder.reduce(kernel::Combiner::Sum, energies, 2, f32);
  // Weights that are not finite get no share, and so always raise the alarm.
  return builder.map({energies, total}, f32,
                     [](auto x) { return select(x[1] < INFINITY, max(x[0] / x[1], 0), 0); });
}

Value slackPast(prim::PrimBuilder &builder, Extent used, Extent extent) {
  if (extent.isOpen())
    return builder.map(builder.counting(extent, 2), builder.getF32Type(), [&](auto i) {
      return select(i[0] < used, bitcast(i[0]).constant(0.0), INFINITY);
    });
  std::vector<float> slack(used, 0);
  slack.resize(extent, INFINITY);
  return builder.constant<float>({extent, 1, 1}, builder.getF32Type(), slack);
}

Value hasOutliers(prim::PrimBuilder &builder, Value image, Value weights,
                  const ConvolutionSize &size, std::array<int64_t, 2> tile, ShapeRef results,
                  Value rowSlack) {
  Type f32 = builder.getF32Type();
  auto [down, across] = size.sides;
  SmallVector<AffineExpr> at = builder.axes(5);
  // Blocks of `extents` elements of a plane, which begin `gaps` apart.
  auto blocks = [&](Value plane, ShapeRef counts, ShapeRef extents, ArrayRef<int64_t> gaps) {
    return builder.view(plane, joined(counts, extents),
                        {at[0], at[1] * gaps[0] + at[3], at[2] * gaps[1] + at[4]});
  };
  Value pixels = builder.contract({image, image}, f32);

  ShapeRef places = results.drop_back();
  Value slack[] = {builder.reshape(rowSlack, {places[0], places[1], 1}),
                   builder.reshape(slackPast(builder, across.results, places[2]), places[2])};
  Value windows = builder.contract(
      {blocks(pixels, places, {down.taps, across.taps}, {down.stride, across.stride}),
       tapShares(builder, weights), 2},
      f32, slack, [](auto x) { return x[0] + x[1] + x[2]; });

  Shape tiles{places[0], places[1] / tile[0], places[2] / tile[1]};
  // A tile reads what the image holds past its start, which in pairs may be one pixel more.
  Shape span{shapeOf(pixels)[1] - (places[1] - tile[0]) * down.stride,
             shapeOf(pixels)[2] - (places[2] - tile[1]) * across.stride};
  Value totals = builder.reduce(
      kernel::Combiner::Sum,
      blocks(pixels, tiles, span, {tile[0] * down.stride, tile[1] * across.stride}), 2, f32);
  Value alarms = builder.reduce(kernel::Combiner::Min, blocks(windows, tiles, tile, tile), 2,
                                builder.getI32Type(), totals, [&](ArrayRef<Expr> x) {
                                  Expr excess = x[1] - x[0] * (mostContrast *
                                                               static_cast<double>(product(span)));
                                  return select(excess <= 0, bitcast(x[0]).constant(int64_t{0}), 1);
                                });
  return builder.reduce(kernel::Combiner::Max, alarms, 3,
                        builder.getIntegerType(8, /*isSigned=*/false));
}

} // namespace ingot::cpu
