#pragma once

#include <vector>

#include "policies/api/registry.hpp"

namespace farm::policies {

/// The options of the `headroom` admission.
std::vector<Option> headroom_options();

}  // namespace farm::policies
