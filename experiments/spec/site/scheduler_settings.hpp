#pragma once

#include "experiments/spec/site/setting_map.hpp"
#include "policies/api/registry.hpp"

namespace farm::experiments {

/// The options of the policy `slurm` as a site's configuration sets them.
Value scheduler_settings(const traces::SlurmRecord& config, const policies::Part& slurm, Unmodelled& unmodelled);

}  // namespace farm::experiments
