#pragma once

#include <vector>

#include "analysis/groups/group_changes.hpp"
#include "experiments/replay/job_groups.hpp"

namespace farm::experiments {

/// Whether each group of jobs has a value of this metric, of which less is better.
bool is_group_metric(std::string_view name);

/// Such a metric for each group of a finished run's measured jobs. `analysis::group_changes` takes these.
analysis::GroupFigures figures_by_group(const RunState& state, Grouping by, std::string_view metric);

/// Breaks a comparison down by group, from replays of its runs. Sides whose figures it withholds as saturated are left
/// out. Throws InputError.
analysis::GroupComparison compare_groups(const analysis::Comparison& overall, Grouping by, Replayer& replayer);

}  // namespace farm::experiments
