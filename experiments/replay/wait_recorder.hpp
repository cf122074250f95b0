#pragma once

#include <optional>
#include <set>
#include <vector>

#include "analysis/report/schedule.hpp"
#include "engine/kernel/observer.hpp"
#include "engine/kernel/policy.hpp"
#include "experiments/replay/outages.hpp"
#include "experiments/replay/room_check.hpp"

namespace farm::experiments {

/// Fills a schedule's causes, sub-queues, waits and blame.
///
/// After each decision it finds one cause for each sub-queue of the queue, by asking about the sub-queue's first job.
/// So the cost does not grow with the length of the queue.
class WaitRecorder final : public Observer {
 public:
  explicit WaitRecorder(analysis::Schedule& schedule);

  /// The view that the run's policy was made with.
  void use(const View& view, Policy& policy) {
    view_ = view;
    policy_ = &policy;
  }

  void on_begin(const RunState& state) override;
  void on_arrival(JobId job) override { joining_.push_back(job); }
  void on_start(const Running& running) override;
  void on_stop(const Running& running, StopReason reason) override;
  void on_withdraw(const Piece& piece) override { outages_->withdraw(piece); }
  void on_restore(const Piece& piece) override { outages_->restore(piece); }
  void on_advance(const RunState& state, SimTime until) override;

 private:
  struct SubQueueState {
    std::set<JobId> jobs;
    int measured = 0;
    JobId asked_about = no_job;                    ///< After the last decision.
    std::vector<analysis::Microseconds> by_cause;  ///< All the time that it has spent on each.
  };

  /// Its `by_cause` starts at minus the sub-queue's, so that adding the sub-queue's at the end leaves the wait's own.
  void open_wait(JobId job);
  void close_wait(JobId job);
  /// Finds out why jobs wait after the decision that has just been made.
  void note_decision();
  void find_cause(int subqueue);
  /// Whether a job waits and does not fit.
  bool lacks_room(JobId job);
  int cause_named(std::string_view name);

  analysis::Schedule& schedule_;
  Policy* policy_ = nullptr;
  const RunState* state_ = nullptr;
  SimTime opening_ = -never;  ///< Before this, the policy has decided nothing.
  std::optional<View> view_;
  std::optional<RoomCheck> room_;
  std::optional<Outages> outages_;
  std::vector<JobId> joining_;                                 ///< Since the last decision.
  std::vector<std::optional<analysis::Schedule::Wait>> open_;  ///< By job.
  std::vector<SubQueueState> subqueues_;
  std::set<int> busy_subqueues_;
};

}  // namespace farm::experiments
