#include "policies/order/drifting_order.hpp"

#include <algorithm>
#include <utility>

namespace farm::policies {

QueuePlace DriftingOrder::place_of(const View& view, JobId job) {
  if (requeued_ != nullptr) return {.key = requeued_->key};
  const Entry entry{score(view, job), view.job(job).arrival, job};
  const auto place = entries_.insert(std::upper_bound(entries_.begin(), entries_.end(), entry), entry);
  const auto index = static_cast<std::size_t>(place - entries_.begin());
  if (!label(index, index + 1)) note_unsorted();
  return {.key = place->key};
}

void DriftingOrder::update(const View& view, Actions& actions) {
  note_unsorted();
  sort_queue(view, actions);
}

void DriftingOrder::sort_queue(const View& view, Actions& actions) {
  if (!std::exchange(is_unsorted_, false)) return;
  std::size_t kept = 0;
  overtakers_.clear();
  for (Entry entry : entries_) {
    if (!view.is_waiting(entry.job) || view.waiting(entry.job).key != entry.key) continue;
    entry.score = score(view, entry.job);
    entry.has_moved = kept > 0 && (entry < entries_[kept - 1] || entry.key <= entries_[kept - 1].key);
    (entry.has_moved ? overtakers_.emplace_back() : entries_[kept++]) = entry;
  }
  entries_.resize(kept);
  if (overtakers_.empty()) return;
  std::sort(overtakers_.begin(), overtakers_.end());
  entries_.insert(entries_.end(), overtakers_.begin(), overtakers_.end());
  std::inplace_merge(entries_.begin(), entries_.end() - std::ssize(overtakers_), entries_.end());
  label_moved();
  for (const Entry& entry : entries_) {
    if (!entry.has_moved) continue;
    requeued_ = &entry;
    actions.requeue(entry.job);
  }
  requeued_ = nullptr;
}

bool DriftingOrder::label(std::size_t first, std::size_t end) {
  constexpr std::int64_t widest_gap = 1 << 30;
  constexpr std::int64_t narrowest_gap = 16;  // Leaves room for jobs that are stopped before the next update.
  const auto gaps = static_cast<std::int64_t>(end - first) + 1;
  const bool is_last = end == entries_.size();
  const std::int64_t low = first > 0 ? entries_[first - 1].key : is_last ? 0 : entries_[end].key - gaps * widest_gap;
  const std::int64_t gap = is_last ? widest_gap : (entries_[end].key - low) / gaps;
  for (std::int64_t step = 1; step < gaps; ++step) entries_[first + step - 1].key = low + step * gap;
  return gap >= narrowest_gap;
}

void DriftingOrder::label_moved() {
  for (std::size_t first = 0, end = 0; first < entries_.size(); first = end + 1) {
    for (end = first; end < entries_.size() && entries_[end].has_moved;) ++end;
    if (end == first || label(first, end)) continue;
    for (Entry& entry : entries_) entry.has_moved = true;
    label(0, entries_.size());
    return;
  }
}

}  // namespace farm::policies
