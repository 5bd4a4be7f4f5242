#include "codegen/plan/Occupancy.h"

namespace ingot::plan {

static void addRange(std::map<int64_t, int64_t> &ranges, int64_t begin, int64_t end) {
  auto next = ranges.upper_bound(begin);
  auto range = next != ranges.begin() && std::prev(next)->second >= begin
                   ? std::prev(next)
                   : ranges.emplace_hint(next, begin, end);
  for (; next != ranges.end() && next->first <= end; next = ranges.erase(next))
    end = std::max(end, next->second);
  range->second = std::max(range->second, end);
}

void Occupancy::visit(int64_t first, int64_t last, function_ref<void(Node &, bool)> action) {
  struct Span {
    int64_t node, begin, length;
  };
  for (SmallVector<Span, 32> pending{{1, 0, leaves}}; !pending.empty();) {
    auto [node, begin, length] = pending.pop_back_val();
    if (begin > last || begin + length <= first)
      continue;
    bool isInside = first <= begin && begin + length - 1 <= last;
    action(nodes[node], isInside);
    if (!isInside)
      pending.append(
          {{2 * node, begin, length / 2}, {2 * node + 1, begin + length / 2, length / 2}});
  }
}

int64_t Occupancy::find(int64_t first, int64_t last, int64_t bytes, int64_t least) {
  if (bytes == 0)
    return least;
  SmallVector<const Ranges *, 32> taken;
  visit(first, last, [&](Node &node, bool isInside) {
    if (const Ranges &ranges = isInside ? node.sometime : node.throughout; !ranges.empty())
      taken.push_back(&ranges);
  });
  int64_t offset = least;
  for (int64_t tried = -1; std::exchange(tried, offset) != offset;)
    for (const Ranges *ranges : taken)
      if (auto next = ranges->lower_bound(offset + bytes); next != ranges->begin())
        offset = std::max(offset, std::prev(next)->second);
  return offset;
}

void Occupancy::take(int64_t first, int64_t last, int64_t bytes, int64_t offset) {
  if (bytes == 0)
    return;
  visit(first, last, [&](Node &node, bool isInside) {
    addRange(node.sometime, offset, offset + bytes);
    if (isInside)
      addRange(node.throughout, offset, offset + bytes);
  });
}

} // namespace ingot::plan
