#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "experiments/spec/plan.hpp"

namespace farm::experiments {

class Inputs;
struct Study;
struct Type;

/// Reads a spec and its input files. `overrides` are "KEY=VALUE". Throws InputError for any fault in them.
/// Relative paths start from `folder`, or else from the spec's own.
Plan load_plan(const std::filesystem::path& spec, const std::vector<std::string>& overrides,
               const policies::Registry& registry, const std::optional<std::filesystem::path>& folder = {});

/// The plan of a spec that a results file holds, with relative paths from `folder`. Throws InputError.
Plan load_stored_plan(const std::string& text, const policies::Registry& registry, const std::filesystem::path& folder);

/// How a search makes many plans of one spec.
struct Revision {
  std::function<void(Study&)> revise;  ///< Gets the study once the overrides are in it. Its keys point into the root.
  std::shared_ptr<Inputs> inputs;      ///< Plans that share these read each file once.
};

/// The plan of a spec's text, as revised and without its exclusions. Throws InputError.
Plan load_revised_plan(const Type& root, const std::filesystem::path& spec, const std::string& text,
                       const std::vector<std::string>& overrides, const policies::Registry& registry,
                       const Revision& revision);

/// The plan of a Slurm site as it is, with overrides as above. Throws InputError.
Plan load_site_plan(const std::filesystem::path& site, const std::vector<std::string>& overrides,
                    const policies::Registry& registry);

}  // namespace farm::experiments
