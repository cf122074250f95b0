#pragma once

#include <vector>

#include "analysis/results/results_writer.hpp"
#include "experiments/runner/sweep/sweep.hpp"

namespace farm::experiments {

/// Adds the columns on capacity and saturation for the cells of these runs, whose first batch must have been made.
/// Says of each cell of the plan whether it is saturated.
///
/// Only the shard with a cell's first replication probes it, and a cell that is split awaits `judge_saturation`.
std::vector<bool> measure_capacities(Sweep& sweep, const std::vector<RunId>& runs);

/// Corrects those columns by the runs of all shards together.
void judge_saturation(analysis::Results& merged);

}  // namespace farm::experiments
