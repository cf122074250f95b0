#pragma once

#include <memory>
#include <vector>

#include "engine/effects/effect.hpp"

namespace farm {

/// What changes each job's estimate as it arrives: `workload.estimates` other than `given`, and then any noise.
void add_estimate_effects(const RunState& state, std::vector<std::unique_ptr<Effect>>& effects);

}  // namespace farm
