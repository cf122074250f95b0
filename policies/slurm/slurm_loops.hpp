#pragma once

#include <vector>

#include "policies/api/registry.hpp"

namespace farm::policies {

/// The options of the `slurm-loops` admission, under their names in slurm.conf and with Slurm's defaults.
std::vector<Option> slurm_scheduler_options();

}  // namespace farm::policies
