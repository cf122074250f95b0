#pragma once

#include <memory>
#include <string>
#include <vector>

#include "experiments/spec/study/exclusions.hpp"
#include "experiments/spec/study/study.hpp"
#include "policies/api/registry.hpp"

// Which combinations of a study's levels are run. No file is read and no scenario is built here, so this is quick.
namespace farm::experiments {

struct LabelledPolicy {
  std::string label;
  policies::ResolvedPolicy resolved;
};

struct CellChoice {
  std::vector<int> coordinates;  ///< A level for each dimension; -1 for an option that the policy lacks.
  std::shared_ptr<const LabelledPolicy> policy;
};

/// Points into the study.
struct ScenarioChoice {
  std::vector<const Assignment*> changes;  ///< A key comes before those inside it.
  std::vector<CellChoice> cells;           ///< Never empty.
};

/// In the order of the swept keys, with the last varying fastest, except that the policy's vary fastest of all.
std::vector<ScenarioChoice> combinations(const Type& root, const Study& study, const Exclusions& exclusions,
                                         const policies::Registry& registry);

/// The study's base with these changes.
Value spec_with(const Type& root, const Study& study, const std::vector<const Assignment*>& changes);

/// Refuses a swept option that no policy has. If the command line may have removed its policies, the option is dropped
/// with a note instead.
void drop_idle_options(const Type& root, Study& study, const policies::Registry& registry, bool has_overrides);

}  // namespace farm::experiments
