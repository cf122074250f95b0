#include "policies/admission/walk.hpp"

namespace farm::policies {

[[gnu::noinline]] Waiting Walk::next_through_gates() {
  while (!cursors_.empty()) {
    switch (dispatcher_->passage(turn_to_first().job)) {
      case Passage::open: return cursors_[current_].job;
      case Passage::closed_to_job: pass(); break;
      case Passage::closed_to_lane: close_lane(); break;
    }
  }
  return {};
}

void Walk::narrow(SimTime limit) {
  Cursor& cursor = cursors_[current_];
  if (queue_->least_estimate(cursor.job.lane) > limit) return close_lane();
  const Waiting& found = find(cursor.job.lane, limit, cursor.job);
  if (!found) return close_lane();
  cursor.job = found;
  cursor.limit = limit;
}

}  // namespace farm::policies
