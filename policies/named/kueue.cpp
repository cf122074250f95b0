#include "policies/admission/cohort.hpp"
#include "policies/named/handed_options.hpp"
#include "policies/preemption/reclaim.hpp"

namespace farm::policies {

Part kueue_policy() {
  const Recipe recipe = [](const Options& options) {
    PolicyChoice choice{{{"priority"}, part_with("cohort", {queueing_strategy_option()}, options)}};
    if (options.word("reclaimWithinCohort") != "Never" || options.word("withinClusterQueue") != "Never") {
      // Kueue evicts pods, and keeps nothing of their work.
      choice.parts.emplace_back(part_with("reclaim", reclaim_options("Never"), options)).options["lose_work"] = true;
    }
    return choice;
  };
  std::vector<Option> options = reclaim_options("Never");
  options.insert(options.begin(), queueing_strategy_option());
  return {"kueue",
          "Kueue: a queue and a GPU quota for each project, with borrowing and preemption\n"
          "A ClusterQueue is an entry of projects. Setting either option for preemption adds the part reclaim, and "
          "evicted jobs lose their work.",
          recipe, options};
}

}  // namespace farm::policies
