#pragma once

#include <map>
#include <optional>
#include <vector>

#include "analysis/report/schedule.hpp"
#include "engine/kernel/observer.hpp"
#include "experiments/replay/outages.hpp"

namespace farm::experiments {

/// Fills a schedule's times, nodes, jobs, attempts and holds.
class AttemptRecorder final : public Observer {
 public:
  /// `written` is the cluster before any shuffle.
  AttemptRecorder(analysis::Schedule& schedule, const Cluster& written) : schedule_(schedule), written_(written) {}

  void on_begin(const RunState& state) override;
  void on_start(const Running& running) override;
  void on_stop(const Running& running, StopReason reason) override;
  void on_withdraw(const Piece& piece) override { outages_->withdraw(piece); }
  void on_restore(const Piece& piece) override { outages_->restore(piece); }
  void on_advance(const RunState& /*state*/, SimTime /*until*/) override { outages_->review(); }
  void on_window_open(const RunState& state, SimTime end) override;
  void on_window_close(const RunState& state) override;
  void report(const RunState& state, RunOutput& output) override;

 private:
  void change_outage(const Piece& piece, Outages::Reason reason, bool begins);
  int open_attempt(JobId job, std::span<const Piece> pieces);

  analysis::Schedule& schedule_;
  const Cluster& written_;
  const RunState* state_ = nullptr;
  std::vector<int> attempt_of_job_;
  std::optional<Outages> outages_;
  std::map<Outages::Place, int> attempt_of_outage_;  ///< Of those that go on.
};

}  // namespace farm::experiments
