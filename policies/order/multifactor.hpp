#pragma once

#include <vector>

#include "policies/api/registry.hpp"

namespace farm::policies {

/// The options of `multifactor`, under their names in slurm.conf and with Slurm's defaults, in which no factor has any
/// weight.
std::vector<Option> slurm_priority_options();

}  // namespace farm::policies
