#pragma once

#include <vector>

#include "experiments/spec/keys/common/section.hpp"
#include "policies/api/registry.hpp"

namespace farm::experiments {

const std::vector<Section>& all_sections();

/// The keys of all sections, and `policy` with the registry's parts. The registry must outlive the type.
Type spec_type(const policies::Registry& registry);

}  // namespace farm::experiments
