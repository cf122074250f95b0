#pragma once

#include "analysis/report/model_check.hpp"
#include "experiments/site_check/replayed_log.hpp"

namespace farm::experiments {

/// Judges the replays, overall and by group. docs/guides/slurm-what-if.md gives the rules. The log must have a job.
analysis::ModelCheck check_model(const ReplayedLog& log);

}  // namespace farm::experiments
