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
  return {"slurm",
          "Slurm: multifactor priority, the main and backfill loops, node selection and preemption\n"
          "It follows Slurm 22.05, and its options have the names of slurm.conf. Durations take farm's units or "
          "Slurm's spellings, such as 7d, 7-0 or 2:00:00.",
          recipe, options};
}

}  // namespace farm::policies
