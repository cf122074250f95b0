#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "engine/model/job_list.hpp"
#include "engine/model/units.hpp"

namespace farm {

/// Puts shifted arrivals back in order, a short stretch at a time, in about constant time for each.
class ArrivalSorter {
 public:
  struct Entry {
    SimTime arrival;
    std::int32_t index;
  };

  /// Indexes rise from call to call, and break ties.
  void add(SimTime arrival, std::int32_t index) {
    entries_.push_back({arrival, index});
    latest_ = max_time(latest_, arrival);
  }

  /// Given that nothing added later will arrive before `bound`, calls `take` on entries that can no longer be
  /// overtaken, earliest first. It may keep them for a later call, unless the bound is `never`.
  template <class Take>
  void release(SimTime bound, Take take) {
    if (latest_ > bound && entries_.size() < 2 * kept_ + stretch) return;
    if (entries_.size() > 1) sort();
    auto entry = entries_.begin();
    for (; entry != entries_.end() && entry->arrival <= bound; ++entry) take(*entry);
    entries_.erase(entries_.begin(), entry);
    kept_ = entries_.size();
  }

 private:
  static constexpr std::size_t stretch = 256;

  void sort();
  /// Orders the entries roughly, and says whether every one is then near its place.
  bool spread_over_buckets();

  std::vector<Entry> entries_;
  SimTime latest_ = -never;
  std::size_t kept_ = 0;
  std::vector<Entry> spare_;
  std::vector<std::int32_t> starts_;
};

}  // namespace farm
