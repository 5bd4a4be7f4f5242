#include "codegen/gpu/Staging.h"

namespace ingot::gpu {

StagedOperand::StagedOperand(KernelBuilder &builder, const GpuProfile &gpu,
                             const TiledSchedule &schedule, Source from, Index first, Value scratch,
                             int64_t firstByte)
    : builder(builder), gpu(gpu), schedule(schedule), source(std::move(from)),
      first(std::move(first)), scratch(scratch), firstByte(firstByte),
      element(source.factor.loadedType()) {}

int64_t StagedOperand::localBytes() const {
  return schedule.buffers * schedule.sliceDepth * source.extent * byteWidth(element);
}

/// How many neighbouring items fetch neighbouring runs along the depth.
int64_t StagedOperand::fetchWidth() const {
  return std::min(schedule.sliceDepth, gpu.banks) / gpu.vectorWidth;
}

/// The staged slices, seen from depth `start` and from `place` as it lies at depth `start + k`.
/// With all that varies in the pointer, each access is at a constant offset.
Tensor StagedOperand::stagedFrom(const Index &start, int64_t k, const Index &place) {
  // Those items would all write to one bank, so the places are swizzled for each run of the depth.
  int64_t stride = gpu.banks / fetchWidth(), ways = std::min(fetchWidth(), span() / stride);
  Index swizzled = place;
  if (!source.isDenseAlongSide && ways > 1) {
    Index mask =
        builder.divide(builder.divide(start + k, gpu.vectorWidth).first, ways).second * stride;
    swizzled = {
        (builder.wrap(builder.valueOf(place)) ^ builder.wrap(builder.valueOf(mask))).value(),
        {0, source.extent - 1}};
  }
  return inScratch(builder, gpu, scratch,
                   (start * source.extent + swizzled) * byteWidth(element) + firstByte,
                   {schedule.buffers, schedule.sliceDepth, source.extent}, element);
}

/// Visits the runs of a slice that this item fetches: their depth, their place along the side, and
/// whether this item is the first to have them.
void StagedOperand::forEachRun(function_ref<void(Index, Index, Condition)> visit) {
  int64_t runs = schedule.sliceDepth * source.extent / gpu.vectorWidth, width = fetchWidth();
  for (int64_t done = 0; done < runs; done += gpu.groupSize) {
    Index number = itemInGroup(builder, gpu) + done;
    Condition isOwn = builder.inRange(number, runs);
    number = builder.divide(number, runs).second;
    if (source.isDenseAlongSide) {
      Point at = builder.unflatten(number, {schedule.sliceDepth, source.extent / gpu.vectorWidth});
      visit(at[0], at[1] * gpu.vectorWidth, isOwn);
    } else {
      Point at = builder.unflatten(number, {runs / source.extent / width, source.extent, width});
      visit((at[0] * width + at[2]) * gpu.vectorWidth, at[1], isOwn);
    }
  }
}

/// The point of the depth at `k` in a slice, or the last that leaves room for `length` elements.
Point StagedOperand::depthAt(const Index &slice, const Index &k, int64_t length) {
  Index start = slice * schedule.sliceDepth;
  if (source.depth.back() % schedule.sliceDepth == 0)
    return advanced(builder.unflatten(start, source.depth), k);
  return builder.unflatten(builder.lesser(start + k, product(source.depth) - length), source.depth);
}

// Places past the end of the side repeat the last, and their results are never stored.
Exprs StagedOperand::fetch(const Index &slice) {
  bool alongSide = source.isDenseAlongSide;
  int64_t length =
      (alongSide ? source.total : source.depth.back()) % gpu.vectorWidth == 0 ? gpu.vectorWidth : 1;
  int64_t axis = source.factor.layout.rank() - 1 - (alongSide ? std::ssize(source.depth) : 0);
  Exprs values;
  forEachRun([&](const Index &k, const Index &place, Condition) {
    for (int64_t i = 0; i < gpu.vectorWidth; i += length) {
      Point point = source.pointAt(builder.lesser(first + place + (alongSide ? i : 0),
                                                  source.total - (alongSide ? length : 1)));
      point = joined(point, alongSide ? depthAt(slice, k, 1) : depthAt(slice, k + i, length));
      // An open depth may be empty.
      values.append(loadRun(builder, source.factor, point, axis, length,
                            builder.inRange(0, product(source.depth))));
    }
  });
  return values;
}

void StagedOperand::stage(const Index &slice, int64_t buffer, ArrayRef<Expr> &fetched) {
  // What lies past the end of the depth must add nothing.
  int64_t padding = source.words ? source.words->zero : 0;
  forEachRun([&](const Index &k, const Index &place, Condition isOwn) {
    Exprs run;
    for (int64_t i = 0; i < gpu.vectorWidth; ++i) {
      Expr x = fetched.consume_front();
      if (!x.isFloat())
        x = source.words ? x ^ source.words->flip : x - source.zero;
      Index depth = slice * schedule.sliceDepth + k + (source.isDenseAlongSide ? 0 : i);
      Condition exists = builder.inRange(depth, product(source.depth));
      if (!exists.isAlways())
        x = exists.isNever ? x.constant(padding) : select(builder.wrap(exists.value), x, padding);
      run.push_back(x);
    }
    builder.when(isOwn, [&] {
      builder.store(stagedFrom(k, 0, place), {buffer, 0, 0}, run,
                    {source.isDenseAlongSide ? 2 : 1, gpu.vectorWidth, 1});
    });
  });
}

Exprs StagedOperand::read(int64_t buffer, const Index &start, int64_t k, const Index &place) {
  Tensor staged = stagedFrom(start, k, place);
  Exprs values;
  for (int64_t run = 0; run < source.extent; run += span())
    values.append(loadRun(builder, staged, {buffer, k, run}, 2, gpu.vectorWidth));
  return values;
}

} // namespace ingot::gpu
