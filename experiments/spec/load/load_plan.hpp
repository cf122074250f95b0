#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "experiments/spec/plan.hpp"

namespace farm::experiments {

/// Reads a spec and its input files. `overrides` are "KEY=VALUE". Throws InputError for any fault in them.
/// Relative paths start from `folder`, or else from the spec's own.
Plan load_plan(const std::filesystem::path& spec, const std::vector<std::string>& overrides,
               const policies::Registry& registry, const std::optional<std::filesystem::path>& folder = {});

/// The plan of a spec that a results file holds, with relative paths from `folder`. Throws InputError.
Plan load_stored_plan(const std::string& text, const policies::Registry& registry, const std::filesystem::path& folder);

}  // namespace farm::experiments
