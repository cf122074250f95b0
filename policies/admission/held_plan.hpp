#pragma once

#include <algorithm>
#include <memory>
#include <vector>

#include "engine/model/indexed_heap.hpp"
#include "policies/admission/reservation_plan.hpp"

namespace farm::policies {

/// The plan that suits a run, and how long it holds each running job's place. A job is entered only once the plan is
/// needed, and again whenever it has outlived its estimate.
class HeldPlan {
 public:
  explicit HeldPlan(const View& view) : view_(view), plan_(make_count_plan(view)) {
    if (!plan_) plan_ = make_device_plan(view);
  }

  ReservationPlan* operator->() const { return plan_.get(); }

  void note_start(const Running& running) {
    if (running.slot >= std::ssize(held_until_)) held_until_.resize(2 * running.slot + 1);
    lapses_.push(running.slot, held_until_[running.slot] = -never);
  }
  void note_stop(const Running& running) {
    lapses_.erase(running.slot);
    if (held_until_[running.slot] > view_.now()) plan_->release(running.allocation, held_until_[running.slot]);
  }

  /// A running job that the plan lacks, or null.
  const Running* next_lacking() const {
    return lapses_.earliest() <= view_.now() ? &view_.in_slot(lapses_.top().id) : nullptr;
  }
  /// Enters such a job. One that has outlived its estimate is expected to end right after this instant.
  void hold(const Running& running) {
    const SimTime until = held_until_[running.slot] = std::max(running.expected_end, view_.now() + SimTime{1});
    plan_->hold(running.allocation, until);
    lapses_.push(running.slot, until);
  }

 private:
  View view_;
  std::unique_ptr<ReservationPlan> plan_;
  std::vector<SimTime> held_until_;  ///< By slot.
  IndexedHeap lapses_;               ///< Slots by that time.
};

}  // namespace farm::policies
