#pragma once

#include <string>
#include <vector>

#include "policies/api/registry.hpp"

namespace farm::policies {

/// The two options of `reclaim` that say who may be stopped, under Kueue's names, with the default of the first.
std::vector<Option> reclaim_options(const std::string& within_cohort);

}  // namespace farm::policies
