#pragma once

#include <map>
#include <tuple>
#include <vector>

#include "analysis/report/schedule.hpp"
#include "engine/kernel/observer.hpp"

namespace farm::experiments {

/// Fills a schedule's times, nodes, jobs, attempts and holds.
class AttemptRecorder final : public Observer {
 public:
  /// `written` is the cluster before any shuffle.
  AttemptRecorder(analysis::Schedule& schedule, const Cluster& written) : schedule_(schedule), written_(written) {}

  void on_begin(const RunState& state) override;
  void on_start(const Running& running) override;
  void on_stop(const Running& running, StopReason reason) override;
  void on_withdraw(const Piece& piece) override;
  void on_restore(const Piece& piece) override;
  void on_window_open(const RunState& state, SimTime end) override;
  void on_window_close(const RunState& state) override;
  void report(const RunState& state, RunOutput& output) override;

 private:
  using Place = std::tuple<NodeId, int, int, std::uint64_t, int>;

  static Place place_of(const Piece& piece) {
    return {piece.node, piece.nodes, piece.bank, piece.devices, piece.share};
  }
  int open_attempt(JobId job, std::span<const Piece> pieces);

  analysis::Schedule& schedule_;
  const Cluster& written_;
  const RunState* state_ = nullptr;
  std::vector<int> attempt_of_job_;
  std::multimap<Place, int> outages_;  ///< Those that go on.
};

}  // namespace farm::experiments
