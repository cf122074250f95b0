#pragma once

#include "experiments/spec/plan.hpp"

namespace farm::experiments {

/// The plan of a spec that a results file holds, with relative paths from `folder`. Throws InputError.
Plan load_stored_plan(const std::string& text, const policies::Registry& registry, const std::filesystem::path& folder);

}  // namespace farm::experiments
