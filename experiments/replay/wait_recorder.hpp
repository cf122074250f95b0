#pragma once

#include <optional>
#include <set>
#include <vector>

#include "analysis/report/schedule.hpp"
#include "engine/simulation/observer.hpp"
#include "engine/simulation/policy.hpp"
#include "experiments/replay/room_check.hpp"

namespace farm::experiments {

/// Fills a schedule's causes, lanes, waits and blame.
///
/// After each decision it finds one cause for each lane of the queue, by asking about the lane's first job. So the cost
/// does not grow with the length of the queue.
class WaitRecorder final : public Observer {
 public:
  explicit WaitRecorder(analysis::Schedule& schedule);

  /// The view that the run's policy was made with.
  void use(const View& view) { view_ = view; }

  void on_begin(const RunState& state) override;
  void on_arrival(JobId job) override { joining_.push_back(job); }
  void on_start(const Running& running) override;
  void on_stop(const Running& running, StopReason reason) override;
  void on_withdraw(const Piece& piece) override { room_->effect_changed(piece, -1); }
  void on_restore(const Piece& piece) override { room_->effect_changed(piece, 1); }
  void on_decided(const RunState& state, Policy& policy) override;
  void on_advance(const RunState& state, SimTime until) override;

 private:
  struct LaneState {
    std::set<JobId> jobs;
    int measured = 0;
    JobId asked_about = no_job;                    ///< After the last decision.
    std::vector<analysis::Microseconds> by_cause;  ///< All the time that it has spent on each.
  };

  /// Its `by_cause` starts at minus the lane's, so that adding the lane's at the end leaves the wait's own.
  void open_wait(JobId job);
  void close_wait(JobId job);
  void find_cause(int lane, Policy& policy);
  /// Whether a job waits and does not fit.
  bool lacks_room(JobId job);
  int cause_named(std::string_view name);

  analysis::Schedule& schedule_;
  const RunState* state_ = nullptr;
  std::optional<View> view_;
  std::optional<RoomCheck> room_;
  std::vector<JobId> joining_;                                 ///< Since the last decision.
  std::vector<std::optional<analysis::Schedule::Wait>> open_;  ///< By job.
  std::vector<LaneState> lanes_;
  std::set<int> busy_lanes_;
};

}  // namespace farm::experiments
