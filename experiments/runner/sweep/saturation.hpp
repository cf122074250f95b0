#pragma once

#include <cmath>
#include <functional>
#include <string_view>
#include <vector>

#include "analysis/results/results_writer.hpp"
#include "analysis/statistics/estimate.hpp"
#include "experiments/runner/sweep/sweep.hpp"

namespace farm::experiments {

/// An unknown capacity counts as 1. A load that equals the capacity is too much, however both were rounded.
inline bool is_saturated(double load, double capacity) { return load >= (std::isnan(capacity) ? 1 : capacity) - 1e-9; }

/// What the runs of one cell show of its policy's capacity.
class RunEvidence {
 public:
  /// Gives a run's metric by name.
  using Metrics = std::function<double(std::string_view)>;

  void add(const Metrics& run);
  /// The capacity, given the probe's. If most runs kept up it lies above their load, and if most starved jobs, below.
  analysis::Estimate correct(analysis::Estimate probed, double load) const;

 private:
  int runs_ = 0;
  int kept_up_ = 0;
  std::vector<double> carried_when_starving_;  ///< Shares of the offered load.
};

/// Adds the columns on capacity and saturation for the cells of these runs, whose first batch must have been made.
/// Says of each cell of the plan whether it is saturated.
///
/// Only the shard with a cell's first replication probes it, and a cell that is split awaits `judge_saturation`.
std::vector<bool> measure_capacities(Sweep& sweep, const std::vector<RunId>& runs);

/// Corrects those columns by the runs of all shards together.
void judge_saturation(analysis::Results& merged);

}  // namespace farm::experiments
