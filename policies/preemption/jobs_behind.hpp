#pragma once

#include <optional>
#include <vector>

#include "policies/preemption/running_order.hpp"
#include "policies/preemption/stopper.hpp"

namespace farm::policies {

/// The running jobs that may be stopped, started before this instant, and come after some bar in the policy's order.
///
/// Under an order with a `key_slope` only those that are asked for are visited. Under any other, each decision that
/// needs them ranks every running job.
class JobsBehind {
 public:
  /// Must be made with its policy, before any job starts. The stopper outlives it.
  JobsBehind(const View& view, Stopper& stopper) : view_(view), stopper_(stopper), kept_(view, stopper) {}

  void begin_decision() { listed_behind_.reset(); }
  /// `Stopper::clear_room`, with those behind the bar for its candidates.
  bool clear_room(Dispatcher& dispatcher, JobId job, const Priority& bar);
  /// All of those behind the bar, the last in the order first. Only as a decision's first call.
  const std::vector<Stoppable>& all(Dispatcher& dispatcher, const Priority& bar);

 private:
  void open(Dispatcher& dispatcher, const Priority& bar);
  /// The bar in the terms of `kept_`.
  Priority kept_bar() const { return {bar_.rank, bar_.key - gain_}; }
  auto started_before() const {
    return [now = view_.now()](const Stoppable& candidate) { return candidate.start < now; };
  }
  /// The job's priority, if it is one of those sought.
  std::optional<Priority> priority_if_behind(JobId job) const;

  View view_;
  Stopper& stopper_;
  Order* order_ = nullptr;
  Priority bar_;
  std::optional<Priority> listed_behind_;  ///< The lowest bar of this decision.

  std::optional<int> slope_;
  RunningOrder kept_;      ///< With a slope. Its keys are as they would have been at time 0.
  std::int64_t gain_ = 0;  ///< What they have grown by since.
  std::vector<Stoppable> listed_;
};

}  // namespace farm::policies
