#pragma once

#include <iterator>
#include <map>

namespace farm {

/// The entries on either side of a key, and how far it lies from the first to the second.
template <class Value>
struct Between {
  const Value& below;
  const Value& above;
  double share;
};

/// Both are the same entry for a key that the table has, or that lies beyond its ends. The table must not be empty.
template <class Value>
Between<Value> between(const std::map<int, Value>& table, double key) {
  auto above = table.upper_bound(static_cast<int>(key));
  if (above == table.begin()) return {above->second, above->second, 0};
  const auto below = std::prev(above);
  if (above == table.end() || below->first == key) return {below->second, below->second, 0};
  return {below->second, above->second, (key - below->first) / (above->first - below->first)};
}

}  // namespace farm
