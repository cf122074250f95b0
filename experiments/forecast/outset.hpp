#pragma once

#include <string>
#include <vector>

#include "engine/model/starting_state.hpp"
#include "engine/run/scenario.hpp"
#include "experiments/forecast/run_times.hpp"
#include "experiments/forecast/snapshot.hpp"

namespace farm::experiments {

/// What all futures of a forecast start from: a site's scenario with its snapshot and its history, on the log's clock.
class Outset {
 public:
  /// `settings` replay the site's log. The snapshot's jobs may get obstacles. Nodes in `hosts_out` take no new job.
  Outset(ScenarioSettings settings, Snapshot& snapshot, const std::vector<std::string>& hosts_out);
  Outset(const Outset&) = delete;
  Outset& operator=(const Outset&) = delete;

  const Scenario& scenario() const { return *scenario_; }
  const StartingState& state() const { return state_; }
  /// The jobs without an obstacle, in arrival order, each with its place in the snapshot as its row.
  const std::vector<Submission>& present() const { return present_; }
  /// All jobs that are known to have run, those that still do included.
  std::vector<SeenRun> seen_runs() const;
  /// All jobs, at the times when they became eligible.
  std::vector<Submission> arrivals() const;
  /// Whether a job of these lists has ended. If not, its duration is its time so far.
  bool has_ended(const Job& job) const { return has_ended_[job.row]; }

 private:
  void add_present(Snapshot& snapshot, Trace& trace);
  void add_past(const Trace& log, const Snapshot& snapshot, Trace& trace);
  void sort_out(const Snapshot& snapshot);

  SimTime origin_;
  std::optional<Scenario> scenario_;
  StartingState state_;
  std::vector<StartingState::EndedJob> ended_;
  std::vector<Submission> present_;
  std::vector<Submission> all_;
  // By row: the snapshot's jobs, and then the log's others.
  std::vector<SimTime> eligible_;
  std::vector<SimTime> starts_;  ///< `never` for one that waits.
  std::vector<bool> has_ended_;
};

}  // namespace farm::experiments
