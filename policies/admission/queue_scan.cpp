#include "policies/admission/queue_scan.hpp"

#include <algorithm>

namespace farm::policies {

[[gnu::noinline]] Waiting QueueScan::next_through_limits() {
  while (!cursors_.empty()) {
    switch (dispatcher_->verdict(turn_to_first().job)) {
      case LimitVerdict::allows: return cursors_[current_].job;
      case LimitVerdict::holds_job: pass(); break;
      case LimitVerdict::holds_longer: narrow(cursors_[current_].job.estimate - SimTime{1}); break;
      case LimitVerdict::holds_subqueue: close_subqueue(); break;
    }
  }
  return {};
}

[[gnu::noinline, gnu::flatten]] void QueueScan::close_subqueues_without_room() {
  std::erase_if(cursors_,
                [&](const Cursor& cursor) { return !dispatcher_->might_place(queue_->subqueue(cursor.job.subqueue)); });
}

void QueueScan::narrow(SimTime longest) {
  Cursor& cursor = cursors_[current_];
  if (queue_->least_estimate(cursor.job.subqueue) > longest) return close_subqueue();
  const Waiting& found = find(cursor.job.subqueue, longest, cursor.job);
  if (!found) return close_subqueue();
  cursor.job = found;
  cursor.longest = longest;
}

[[gnu::noinline]] void QueueScan::narrow_shape(SimTime longest) {
  const ShapeId shape = queue_->subqueue(cursors_[current_].job.subqueue).shape;
  for (Cursor& cursor : cursors_) {
    if (cursor.longest <= longest || queue_->subqueue(cursor.job.subqueue).shape != shape) continue;
    cursor.longest = longest;
    if (cursor.job.estimate > longest) cursor.job = find(cursor.job.subqueue, longest, cursor.job);
  }
  std::erase_if(cursors_, [](const Cursor& cursor) { return !cursor.job; });
  note_new_ranks();
}

[[gnu::noinline]] const Waiting& QueueScan::turn_to_last_sorted() {
  const auto goes_later = [&](const Cursor& one, const Cursor& other) { return precedes(other.job, one.job); };
  const auto last = cursors_.end() - 1;
  const bool may_be_unsorted = wide_turns_ == many_turns + 1 || watch_.has_changed(dispatcher_->view());
  if (may_be_unsorted && !std::is_sorted(cursors_.begin(), last, goes_later)) {
    std::sort(cursors_.begin(), cursors_.end(), goes_later);
  } else if (last != cursors_.begin() && !goes_later(*(last - 1), *last)) {
    std::rotate(std::upper_bound(cursors_.begin(), last, *last, goes_later), last, cursors_.end());
  }
  current_ = cursors_.size() - 1;
  watch_.offer(dispatcher_->view(), cursors_.back().job.job);
  return cursors_.back().job;
}

}  // namespace farm::policies
