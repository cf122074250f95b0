#pragma once

#include <vector>

#include "experiments/runner/sweep/sweep.hpp"

namespace farm::experiments {

/// The runs that are made whatever they show: all of a cell with a fixed number, and the first of the others.
std::vector<RunId> first_batch_of(const Plan& plan, std::vector<RunId> runs);

/// After the first batch, makes as many more of the runs as their cells' precision needs. Cells grow in fixed batches,
/// so that neither threads nor interruptions change where they stop. Adds the column `precision_met`, if any is asked.
///
/// The precision is that of a policy's ratio to the first of its scenario, or of its mean if it is alone. A saturated
/// cell stops after the first batch, and is no baseline.
void run_to_precision(Sweep& sweep, const std::vector<RunId>& runs, const std::vector<bool>& saturated);

}  // namespace farm::experiments
