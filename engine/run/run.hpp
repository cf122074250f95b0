#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "engine/kernel/simulation.hpp"
#include "engine/run/effects.hpp"
#include "engine/run/simulate.hpp"

namespace farm {

/// A simulation of one scenario, put together with its cluster, effects and meters, for a caller who steps it.
class Run {
 public:
  /// The jobs' shapes are the scenario's. The scenario and all that the options point to must outlive the run.
  Run(const Scenario& scenario, JobList jobs, const PolicyFactory& make_policy, const RunOptions& options);

  Simulation& simulation() { return simulation_; }
  /// `Simulation::advance`, which throws Cancelled if the options ask the run to stop.
  bool advance() {
    if (cancel_.load(std::memory_order_relaxed)) throw Cancelled();
    return simulation_.advance();
  }
  void run_to_end() { simulation_.run_to_end(cancel_); }
  /// What the run has to report. The metrics of jobs are left out if it was cut short.
  RunOutput finish();

 private:
  Simulation::Parts parts(const PolicyFactory& make_policy, const RunOptions& options);

  static constexpr std::atomic<bool> never_cancelled{false};

  const std::atomic<bool>& cancel_;
  std::optional<Cluster> shuffled_;
  RunState state_;
  TimedArrivals timed_arrivals_;
  Effects effects_;
  std::vector<std::unique_ptr<Observer>> meters_;  ///< The first is the one that every run of this mode has.
  Simulation simulation_;
};

}  // namespace farm
