#pragma once

#include <functional>
#include <optional>
#include <set>
#include <vector>

#include "engine/model/indexed_heap.hpp"
#include "policies/preemption/outlook.hpp"
#include "policies/preemption/stopper.hpp"

namespace farm::policies {

/// The running jobs in the order in which they would be stopped, kept from one decision to the next.
///
/// A job is ranked when it is first needed, at O(log n). One that starts and ends while no victim is sought costs O(1).
class RunningOrder final : private Listener {
 public:
  struct Place {
    Priority priority;
    SimTime until = never;  ///< When the job must be ranked again.
  };

  /// Must be made with its policy, before any job starts. The stopper outlives it.
  RunningOrder(const View& view, Stopper& stopper);

  /// Puts each job that has no place at `place_of(running)`. One that may never be stopped stays out, and one within
  /// its `min_run` stays out for now; if `is_wanted(job)`, the end of that time brings a decision.
  template <class PlaceOf, class IsWanted>
  void catch_up(Dispatcher& dispatcher, PlaceOf place_of, IsWanted is_wanted);
  /// Whether a job has started since then.
  bool has_newcomers() const { return has_newcomers_; }

  /// Starts a pass, which must end before any job stops.
  void rewind() {
    next_ = jobs_.begin();
    steps_ = 0;
  }
  /// The next job behind the bar that may be stopped now and for which `is_wanted(candidate)` holds, or null.
  template <class IsWanted>
  const Stoppable* next(const Priority& bar, IsWanted is_wanted) {
    for (; next_ != jobs_.end() && next_->priority > bar; ++next_) {
      ++steps_;
      if (is_wanted(*next_) && stopper_.has_had_its_turn(next_->job, order_drifts_)) return &*next_++;
    }
    return nullptr;
  }
  /// `Stopper::clear_room`, with such a pass for its candidates.
  template <class IsWanted>
  bool clear_room(Dispatcher& dispatcher, JobId job, const Priority& bar, IsWanted is_wanted);

 private:
  using Jobs = std::set<Stoppable, std::greater<>>;

  struct Slot {
    std::optional<Jobs::iterator> place;
    bool is_noted = false;  ///< In `unranked_`.
  };

  /// A search that fails visits every job behind the bar, and a gang may fail at each decision for hours. So a shape
  /// that keeps failing gets an outlook without those jobs, for as long as that spares more work than it takes.
  struct Refusal {
    ShapeId shape;
    Priority bar;
    Outlook outlook;
    std::int64_t steps = 0;   ///< Of the last search that failed.
    std::int64_t spared = 0;  ///< The steps of the searches that it has spared.
  };

  void on_start(const Running& running) override { note(running.slot); }
  void on_stop(const Running& running, StopReason reason) override;

  void note(int slot);
  void insert(const Running& running, const Place& place);
  void leave_out(const Running& running);
  void remove(int slot);

  /// True only if the shape would not fit without all the jobs behind the bar.
  bool rules_out(ShapeId shape, const Priority& bar);
  void note_failure(ShapeId shape, const Priority& bar);
  void move_bar(Refusal& refusal, const Priority& bar);
  /// In steps of a search.
  std::int64_t cost_of_an_outlook() const;

  View view_;
  Stopper& stopper_;
  Jobs jobs_;
  std::vector<Slot> slots_;
  std::vector<int> unranked_;  ///< Slots, in rising order. Some may have no job any more.
  bool has_newcomers_ = false;
  IndexedHeap expiries_;  ///< Slots by their `until`.

  bool order_drifts_ = false;
  Jobs::iterator next_ = jobs_.end();
  std::int64_t steps_ = 0;  ///< Of this pass.

  std::vector<Refusal> refusals_;
  std::vector<std::int64_t> wasted_;  ///< By shape: the steps of failed searches since it last had an outlook.
};

template <class PlaceOf, class IsWanted>
void RunningOrder::catch_up(Dispatcher& dispatcher, PlaceOf place_of, IsWanted is_wanted) {
  order_drifts_ = stopper_.order_drifts(dispatcher);
  while (expiries_.earliest() <= view_.now()) {
    const int slot = expiries_.top().id;
    remove(slot);
    note(slot);
  }
  std::size_t kept = 0;
  for (const int slot : unranked_) {
    const Running& running = view_.in_slot(slot);
    slots_[slot].is_noted = false;
    if (running.job == no_job) continue;
    if (stopper_.is_exempt(running)) {
      leave_out(running);
    } else if (stopper_.is_too_young(running)) {
      leave_out(running);
      if (is_wanted(running.job)) stopper_.wake_when_old_enough(dispatcher, running);
      unranked_[kept++] = slot;
      slots_[slot].is_noted = true;
    } else {
      insert(running, place_of(running));
    }
  }
  unranked_.resize(kept);
  has_newcomers_ = false;
}

template <class IsWanted>
bool RunningOrder::clear_room(Dispatcher& dispatcher, JobId job, const Priority& bar, IsWanted is_wanted) {
  const ShapeId shape = view_.job(job).shape;
  if (rules_out(shape, bar)) return false;
  rewind();
  const auto candidates = [&] { return next(bar, is_wanted); };
  VictimConstraints none;
  if (stopper_.clear_room(dispatcher, job, std::cref(candidates), none)) return true;
  note_failure(shape, bar);
  return false;
}

}  // namespace farm::policies
