#pragma once

#include <vector>

#include "engine/effects/power/intensity_steps.hpp"
#include "engine/effects/power/power.hpp"
#include "engine/effects/power/watts_ladder.hpp"

namespace farm {

/// A floor under the energy of a run's schedule: what it would take if, at every moment, the hungriest jobs ran on the
/// most frugal GPUs and their CPU load on the most frugal CPUs, with no regard to nodes and no cost of moving.
///
/// It holds for proportional draw without caps. Load past a node's CPUs draws nothing, and so does not count.
class EnergyBound final : public Effect {
 public:
  static constexpr Quantity bound{"energy_bound",
                                  "J",
                                  Better::neither,
                                  "The least energy of this schedule, if jobs could move and split freely",
                                  {.topic = Topic::energy}};

  EnergyBound(const RunState& state, const Power& power);

 private:
  void on_start(const Running& running) override { change(running, 1); }
  void on_stop(const Running& running, StopReason /*reason*/) override { change(running, -1); }
  void on_window_open(const RunState& /*state*/, SimTime /*end*/) override { is_measuring_ = true; }
  void on_window_close(const RunState& /*state*/) override { is_measuring_ = false; }
  void on_advance(const RunState& state, SimTime until) override;
  void report(const RunState& /*state*/, RunOutput& output) override { output.add(bound, joules_); }
  void change(const Running& running, int sign);

  const Cluster& cluster_;
  const Power& power_;
  WattsLadder gpus_;
  WattsLadder cpus_;
  IntensitySteps held_;
  std::vector<double> asked_cpus_;  ///< The load of each node's jobs.
  double cpu_load_ = 0;             ///< The part of that which the nodes can carry.
  bool is_measuring_ = false;
  double joules_ = 0;
};

/// Each GPU by its span.
WattsLadder gpu_ladder(const Chips& chips);

}  // namespace farm
