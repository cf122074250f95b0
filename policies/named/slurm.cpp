#include <algorithm>

#include "policies/named/handed_options.hpp"
#include "policies/slurm/multifactor.hpp"
#include "policies/slurm/slurm_loops.hpp"

namespace farm::policies {

Part slurm_policy() {
  const Recipe recipe = [](const Options& options) {
    return PolicyChoice{{part_with("multifactor", slurm_priority_options(), options),
                         part_with("slurm-loops", slurm_scheduler_options(), options),
                         {"cons-tres"}}};
  };
  std::vector<Option> options = slurm_priority_options();
  for (const Option& option : slurm_scheduler_options()) {
    if (std::ranges::count(options, option.name, &Option::name) == 0) options.push_back(option);
  }
  return {"slurm", "Slurm's multifactor priority, main and backfill loops, choice of nodes and preemption", recipe,
          options};
}

}  // namespace farm::policies
