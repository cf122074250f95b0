#pragma once

#include <cstdint>

#include "engine/kernel/run_state.hpp"

namespace farm {

/// Timers, such as those of faults, can keep a run busy for ever while its jobs get nowhere. So whenever millions of
/// instants pass in which no job arrives or ends, this looks whether the jobs have done any more work.
class StallDetector {
 public:
  explicit StallDetector(const RunState& state)
      : state_(state), patience_(2'000'000 + 1000 * std::int64_t{state.cluster.node_count()} + state.job_count()) {}

  void note_arrival_or_end() { quiet_instants_ = 0; }
  /// Called once an instant.
  bool has_stalled() { return ++quiet_instants_ >= patience_ && finds_no_progress(); }

 private:
  bool finds_no_progress();

  const RunState& state_;
  std::int64_t patience_;
  std::int64_t quiet_instants_ = 0;
  /// The most that any look has found since the last arrival or end, in seconds of work.
  double most_saved_ = 0;
  double most_done_ = 0;
};

}  // namespace farm
