#pragma once

#include <map>
#include <memory>
#include <vector>

#include "policies/api/dispatcher.hpp"

namespace farm::policies {

/// A policy made of four parts.
class Composite final : public Policy {
 public:
  struct Parts {
    std::unique_ptr<Order> order;
    std::unique_ptr<Admission> admission;
    std::unique_ptr<Placement> placement;
    std::unique_ptr<Preemption> preemption;  ///< May be null.
  };

  /// With an `interval`, it decides only at multiples of it.
  Composite(const View& view, Parts parts, SimTime interval);

  void decide(const View& view, Actions& actions) override;
  QueuePlace queue_place(const View& view, JobId job) override;
  WaitReason why_waiting(const View& view, JobId job) override;
  void report(RunOutput& output) const override;

 private:
  std::vector<const Component*> components() const;
  std::vector<const Limit*> all_limits(const View& view) const;
  bool is_between_rounds(const View& view) const;
  /// With rounds, a preemption, or an order that changes.
  void decide_in_full(const View& view, Actions& actions);
  void wake_for_order(const View& view, Actions& actions);
  int limit_key_of(JobId job);

  Parts parts_;
  Dispatcher dispatcher_;
  SimTime interval_;
  bool only_admits_;
  bool needs_room_;  ///< Nothing happens in a decision in which no waiting job has room.
  SimTime next_round_ = -never;
  SimTime next_change_ = never;
  /// Folds the keys of the limits and the preemption into one: a number for each pair of the key so far and the next.
  std::map<std::pair<int, std::int64_t>, int> limit_keys_;
};

}  // namespace farm::policies
