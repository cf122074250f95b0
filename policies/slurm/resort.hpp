#pragma once

#include <algorithm>
#include <vector>

namespace farm::policies {

/// Sorts items that are mostly in order already in about linear time, and any others in O(n log n).
template <class Item, class Precedes>
void resort(std::vector<Item>& items, Precedes precedes) {
  std::ptrdiff_t moves_left = 24 * std::ssize(items);
  for (auto next = items.begin(); next != items.end(); ++next) {
    if (next == items.begin() || !precedes(*next, next[-1])) continue;
    const Item item = *next;
    auto place = next;
    for (; place != items.begin() && precedes(item, place[-1]); --place) *place = place[-1];
    *place = item;
    moves_left -= next - place;
    if (moves_left < 0) return std::sort(items.begin(), items.end(), precedes);
  }
}

}  // namespace farm::policies
