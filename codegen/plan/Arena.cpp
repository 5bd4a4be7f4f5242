#include "codegen/plan/Occupancy.h"
#include "codegen/plan/Overlap.h"

#include <set>

namespace ingot::plan {
namespace {

/// Memory that one or more buffers use in turn, from launch `first` to launch `last`.
struct Slot {
  size_t number = 0;
  int64_t first = 0, last = 0, bytes = 0, offset = 0;
  SmallVector<Buffer *, 1> buffers;
  /// What it takes already at the time before `first`, when an ordered launch writes it.
  int64_t lead = 0;
  /// What `bytes` is expected of, and the stage in which it begins.
  Extent size = 0;
  size_t stage = 0;
};

/// The bytes that are taken at each time.
std::vector<int64_t> usageOf(ArrayRef<Slot> slots, int64_t lastTime) {
  std::vector<int64_t> usage(lastTime + 2);
  for (const Slot &slot : slots) {
    usage[slot.first - 1] += slot.lead;
    usage[slot.first] += slot.bytes - slot.lead;
    usage[slot.last + 1] -= slot.bytes;
  }
  std::partial_sum(usage.begin(), usage.end(), usage.begin());
  return usage;
}

class Lifetimes {
public:
  /// Of the buffers in the arena itself.
  explicit Lifetimes(MutableArrayRef<Stage> stages) {
    for (Stage &each : stages) {
      visit(each.commands);
      if (each.measures)
        touch(each.measures);
      ++stage;
    }
    finish();
  }

  /// Of those in a parallel loop's scratch memory.
  explicit Lifetimes(Repeat &loop) : holder(loop.scratch) {
    visit(loop.body);
    finish();
  }

  bool isOpen() const {
    return llvm::any_of(slots, [](const Slot &slot) { return slot.size.isOpen(); });
  }

  std::vector<Slot> liveSlots() const {
    std::vector<Slot> live;
    llvm::copy_if(slots, std::back_inserter(live),
                  [](const Slot &slot) { return !slot.buffers.empty(); });
    return live;
  }

  std::vector<int64_t> usage() const { return usageOf(liveSlots(), now + 1); }

  LocationAttr locationAt(int64_t time) const {
    const auto *next =
        llvm::partition_point(launches, [&](auto &launch) { return launch.first + 1 < time; });
    return next == launches.end() ? LocationAttr() : LocationAttr(next->second->location);
  }

  /// Lets results overlap dying operands wherever `usage` is at least `level`. Returns the launches
  /// that must then be ordered.
  SmallVector<Launch *> overlapOperands(ArrayRef<int64_t> usage, int64_t level) {
    SmallVector<Launch *> ordered;
    for (auto [time, launch] : launches) {
      Slot *to = slotAt(launch->outputs.front()), *from = nullptr;
      const Buffer *operand = nullptr;
      for (const Reference &input : launch->inputs)
        if (Slot *slot = slotAt(input);
            slot && slot->last == time && (!from || slot->bytes > from->bytes))
          std::tie(from, operand) = std::pair(slot, input.buffer);
      if (usage[time] < level || !from || !to || to->first != time)
        continue;
      int64_t lead = leadOver(*launch, operand).value_or(to->bytes);
      if (lead >= to->bytes)
        continue;
      for (const Reference &tensor : llvm::concat<Reference>(launch->inputs, launch->outputs))
        if (Slot *slot = slotAt(tensor); slot && slot != from)
          slot->last = std::max(slot->last, time + 1);
      std::tie(to->first, to->lead) = std::pair(time + 1, lead);
      ordered.push_back(launch);
    }
    return ordered;
  }

private:
  void finish() {
    stretchOverLoops();
    for (auto [time, launch] : launches)
      reuseOperands(time, *launch);
  }

  Slot *slotAt(const Reference &tensor) {
    auto found = slotOf.find(tensor.buffer);
    return found == slotOf.end() ? nullptr : &slots[found->second];
  }

  void touch(Buffer *buffer) {
    if (buffer->holder && !holder)
      buffer = buffer->holder;
    if (buffer->space != Space::Arena || buffer->holder != holder)
      return;
    auto [known, isNew] = slotOf.try_emplace(buffer, slots.size());
    if (Extent size = roundUp(buffer->bytes, bufferAlignment); isNew)
      slots.push_back({slots.size(),
                       now,
                       now,
                       std::clamp<int64_t>(expected(size), size.isOpen() ? bufferAlignment : 0,
                                           int64_t{1} << 40),
                       0,
                       {buffer},
                       0,
                       size,
                       stage});
    slots[known->second].last = now;
  }

  void visit(MutableArrayRef<Command> commands) {
    for (Command &command : commands) {
      int64_t start = ++now;
      if (auto *launch = std::get_if<Launch>(&command)) {
        launches.emplace_back(now, launch);
        for (const Reference &tensor :
             llvm::concat<const Reference>(launch->inputs, launch->outputs))
          touch(tensor.buffer);
        // Each launch is followed by a time at which only what outlives it is alive.
        ++now;
        continue;
      }
      auto &repeat = std::get<Repeat>(command);
      visit(repeat.body);
      // One iteration may be at its first command while another is at its last.
      for (Slot &slot : slots) {
        if (repeat.isParallel && slot.last > start) {
          slot.first = std::min(slot.first, start);
          slot.last = now + 1;
        }
      }
      if (repeat.condition)
        touch(repeat.condition->buffer);
      loops.emplace_back(start, ++now);
    }
  }

  /// A buffer that crosses into or out of a loop is alive in all of it.
  void stretchOverLoops() {
    for (auto [start, end] : loops) {
      for (Slot &slot : slots) {
        if (slot.first < start && slot.last > start)
          slot.last = std::max(slot.last, end);
        if (slot.first < end && slot.last > end)
          slot.first = std::min(slot.first, start);
      }
    }
  }

  /// Kernels read all the extras of an element before they write it.
  void reuseOperands(int64_t time, const Launch &launch) {
    auto op = dyn_cast_if_present<prim::Computation>(launch.op);
    if (!op)
      return;
    for (const Reference &output : launch.outputs) {
      for (const Reference &input : llvm::drop_begin(launch.inputs, op.getNumSources())) {
        if (!slotOf.contains(input.buffer) || !slotOf.contains(output.buffer))
          continue;
        size_t dying = slotOf[input.buffer];
        Slot &from = slots[dying], &to = slots[slotOf[output.buffer]];
        auto isSameSlot = [&](const Reference &other) {
          return slotOf.lookup_or(other.buffer, slots.size()) == dying;
        };
        if (from.last != time || to.first != time || from.size != to.size ||
            byteWidth(input.buffer->element) != byteWidth(output.buffer->element) ||
            input.layout != output.layout || !input.loopStrides.empty() ||
            !output.loopStrides.empty() || llvm::count_if(launch.inputs, isSameSlot) != 1 ||
            llvm::any_of(launch.outputs, isSameSlot) ||
            llvm::count(llvm::map_range(launch.outputs, std::mem_fn(&Reference::buffer)),
                        output.buffer) != 1)
          continue;
        from.last = to.last;
        from.buffers.push_back(to.buffers.pop_back_val());
        slotOf[output.buffer] = dying;
      }
    }
  }

  const Buffer *holder = nullptr;
  int64_t now = 0;
  size_t stage = 0;
  std::vector<Slot> slots;
  DenseMap<Buffer *, size_t> slotOf;
  SmallVector<std::pair<int64_t, Launch *>> launches;
  SmallVector<std::pair<int64_t, int64_t>> loops;
};

/// Puts each slot in turn at the lowest offset that is free for its lifetime. Returns the size.
int64_t placeInOrder(MutableArrayRef<Slot> slots) {
  int64_t size = 0, lastTime = 0;
  for (const Slot &slot : slots)
    lastTime = std::max(lastTime, slot.last);
  Occupancy arena(lastTime);
  for (Slot &slot : slots) {
    slot.offset = 0;
    for (int64_t tried = -1; std::exchange(tried, slot.offset) != slot.offset;)
      slot.offset = arena.find(slot.first, slot.last, slot.bytes,
                               arena.find(slot.first - 1, slot.first - 1, slot.lead, slot.offset));
    arena.take(slot.first - 1, slot.first - 1, slot.lead, slot.offset);
    arena.take(slot.first, slot.last, slot.bytes, slot.offset);
    size = std::max(size, slot.offset + slot.bytes);
  }
  return size;
}

struct Size {
  int64_t bytes = INT64_MAX, peak = 0;
  LocationAttr peakLocation;
};

/// Places the buffers anew if it finds a smaller size than `best`, and than `limit`. Returns
/// whether it did.
bool improve(const Lifetimes &lifetimes, Size &best, int64_t limit = INT64_MAX) {
  std::vector<Slot> slots = lifetimes.liveSlots();
  std::vector<int64_t> usage = lifetimes.usage();
  auto peak = llvm::max_element(usage);
  int64_t before = best.bytes;
  // No one order is best for all graphs.
  using Priority = int64_t (*)(const Slot &);
  const std::array<Priority, 4> priorities{
      [](const Slot &slot) { return slot.bytes; },
      [](const Slot &slot) { return slot.bytes * (slot.last - slot.first + 1); },
      [](const Slot &slot) { return -slot.first; }, [](const Slot &slot) { return slot.first; }};
  for (Priority priority : priorities) {
    llvm::sort(slots, [&](const Slot &a, const Slot &b) {
      return std::pair(-priority(a), a.number) < std::pair(-priority(b), b.number);
    });
    int64_t size = placeInOrder(slots);
    if (size >= std::min(best.bytes, limit))
      continue;
    best = {size, *peak, lifetimes.locationAt(peak - usage.begin())};
    for (const Slot &slot : slots)
      for (Buffer *buffer : slot.buffers)
        buffer->offset = slot.offset;
    if (size == best.peak)
      break;
  }
  return best.bytes < before;
}

Size layOut(const Lifetimes &lifetimes, Thrift thrift = {}) {
  constexpr size_t mostTries = 16;
  Size best;
  improve(lifetimes, best);
  // Ordered launches are a little slower, so the fullest moments come first.
  std::vector<int64_t> usage = lifetimes.usage();
  std::set<int64_t, std::greater<>> levels(usage.begin(), usage.end());
  SmallVector<Launch *> ordered;
  for (auto [tries, level] : llvm::enumerate(levels)) {
    if (best.bytes <= thrift.wantedBytes || tries == mostTries || lifetimes.isOpen())
      break;
    Lifetimes overlapped = lifetimes;
    SmallVector<Launch *> more = overlapped.overlapOperands(usage, level);
    if (improve(overlapped, best, best.bytes - best.bytes * thrift.leastPercent / 100))
      ordered = more;
  }
  for (Launch *launch : ordered)
    launch->isOrdered = true;
  return best;
}

/// Keeps the order in which `layOut` has stacked the slots, and puts each right above those under
/// it, whatever their sizes. Later stages go on top, since a stage cannot wait for their sizes.
/// Returns how many bytes are needed up to each stage.
Shape restack(const Lifetimes &lifetimes, size_t stages) {
  std::vector<Slot> slots = lifetimes.liveSlots();
  auto place = [](const Slot &slot) {
    return std::tuple(slot.stage, slot.buffers.front()->offset.stored(), slot.number);
  };
  llvm::sort(slots, [&](const Slot &a, const Slot &b) { return place(a) < place(b); });
  auto meet = [](const Slot *a, const Slot *b) {
    return a->first <= b->last && b->first <= a->last;
  };
  // The greatest end among slots in their order. One that lies under another does not count.
  auto topOf = [&](ArrayRef<const Slot *> under) {
    Shape ends;
    for (auto [i, slot] : llvm::enumerate(under))
      if (llvm::none_of(under.drop_front(i + 1),
                        [&, own = slot](const Slot *other) { return meet(own, other); }))
        ends.push_back(slot->buffers.front()->offset + slot->size);
    return ends.size() == 1 ? ends.front() : opaqueMaximum(ends);
  };
  SmallVector<const Slot *> done;
  Shape sizes;
  for (const Slot &slot : slots) {
    while (sizes.size() < slot.stage)
      sizes.push_back(topOf(done));
    Extent offset =
        topOf(llvm::filter_to_vector(done, [&](const Slot *other) { return meet(&slot, other); }));
    for (Buffer *buffer : slot.buffers)
      buffer->offset = offset;
    done.push_back(&slot);
  }
  sizes.resize(stages, topOf(done));
  return sizes;
}

void layOutScratch(MutableArrayRef<Command> commands) {
  for (Command &command : commands) {
    auto *repeat = std::get_if<Repeat>(&command);
    if (repeat && repeat->scratch) {
      Lifetimes lifetimes(*repeat);
      Extent bytes = layOut(lifetimes).bytes;
      repeat->scratch->bytes =
          (lifetimes.isOpen() ? restack(lifetimes, 1).front() : bytes) * repeat->scratch->copies;
    } else if (repeat) {
      layOutScratch(repeat->body);
    }
  }
}

} // namespace

void layOutArena(Plan &plan, Thrift thrift) {
  for (Stage &stage : plan.stages)
    layOutScratch(stage.commands);
  Lifetimes lifetimes(plan.stages);
  Size size = layOut(lifetimes, thrift);
  size_t stages = plan.stages.size();
  for (auto [stage, bytes] :
       llvm::zip_equal(plan.stages,
                       lifetimes.isOpen() ? restack(lifetimes, stages) : Shape(stages, size.bytes)))
    stage.arenaBytes = bytes;
  plan.peakBytes = size.peak;
  plan.peakLocation = size.peakLocation;
  for (Buffer &buffer : plan.buffers)
    if (buffer.holder)
      buffer.offset += buffer.holder->offset;
}

} // namespace ingot::plan
