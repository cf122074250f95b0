#include "engine/workload/replay/arrival_sorter.hpp"

#include <numeric>
#include <utility>

namespace farm {

// Every step is stable, and entries come in order of index, so ties need no comparing.
[[gnu::noinline]] void ArrivalSorter::sort() {
  constexpr std::size_t few = 6;
  if (entries_.size() > few && !spread_over_buckets()) {
    std::stable_sort(entries_.begin(), entries_.end(),
                     [](const Entry& one, const Entry& other) { return one.arrival < other.arrival; });
    return;
  }
  for (std::size_t sorted = 1; sorted < entries_.size(); ++sorted) {
    const Entry entry = entries_[sorted];
    std::size_t place = sorted;
    for (; place > 0 && entry.arrival < entries_[place - 1].arrival; --place) entries_[place] = entries_[place - 1];
    entries_[place] = entry;
  }
}

bool ArrivalSorter::spread_over_buckets() {
  constexpr std::int32_t crowded = 64;
  SimTime earliest = latest_;
  for (const Entry& entry : entries_) earliest = min_time(earliest, entry.arrival);
  const std::size_t buckets = 2 * entries_.size();
  const double scale = static_cast<double>(buckets - 1) / static_cast<double>((latest_ - earliest).count() + 1);
  const auto bucket_of = [&](const Entry& entry) {
    return static_cast<std::int64_t>(static_cast<double>((entry.arrival - earliest).count()) * scale);
  };
  starts_.assign(buckets + 1, 0);
  std::int32_t fullest = 0;
  for (const Entry& entry : entries_) fullest = std::max(fullest, ++starts_[bucket_of(entry) + 1]);
  if (fullest > crowded) return false;
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  spare_.resize(entries_.size());
  for (const Entry& entry : entries_) spare_[starts_[bucket_of(entry)]++] = entry;
  std::swap(entries_, spare_);
  return true;
}

}  // namespace farm
