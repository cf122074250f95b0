#include "policies/admission/walk.hpp"

#include <algorithm>

namespace farm::policies {

[[gnu::noinline]] Waiting Walk::next_through_gates() {
  while (!cursors_.empty()) {
    switch (dispatcher_->passage(turn_to_first().job)) {
      case Passage::open: return cursors_[current_].job;
      case Passage::closed_to_job: pass(); break;
      case Passage::closed_to_longer: narrow(cursors_[current_].job.estimate - SimTime{1}); break;
      case Passage::closed_to_lane: close_lane(); break;
    }
  }
  return {};
}

[[gnu::noinline, gnu::flatten]] void Walk::close_lanes_without_room() {
  std::erase_if(cursors_,
                [&](const Cursor& cursor) { return !dispatcher_->might_place(queue_->lane(cursor.job.lane)); });
}

void Walk::narrow(SimTime limit) {
  Cursor& cursor = cursors_[current_];
  if (queue_->least_estimate(cursor.job.lane) > limit) return close_lane();
  const Waiting& found = find(cursor.job.lane, limit, cursor.job);
  if (!found) return close_lane();
  cursor.job = found;
  cursor.limit = limit;
}

[[gnu::noinline]] const Waiting& Walk::turn_to_last_sorted() {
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
