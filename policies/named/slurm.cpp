#include "policies/admission/slurm_loops.hpp"
#include "policies/named/handed_options.hpp"
#include "policies/order/multifactor.hpp"

namespace farm::policies {

Part slurm_policy() {
  const Recipe recipe = [](const Options& options) {
    PolicyChoice choice{{part_with("multifactor", slurm_priority_options(), options),
                         part_with("slurm-loops", slurm_scheduler_options(), options)}};
    if (options.word("PreemptType") == "preempt/qos") {
      choice.parts.push_back(
          {"preempt-qos", {{"lose_work", true}, {"min_run", options.duration("PreemptExemptTime")}}});
    }
    return choice;
  };
  std::vector<Option> options = slurm_priority_options();
  for (const Option& option : slurm_scheduler_options()) options.push_back(option);
  options.push_back({.name = "PreemptType",
                     .preset = std::string("preempt/none"),
                     .meaning = "With preempt/qos, jobs are requeued for those whose QOS preempts theirs",
                     .words = {"preempt/none", "preempt/qos"}});
  options.push_back({"PreemptExemptTime", SimTime{}, "How long a job must have run before it can be preempted"});
  return {"slurm", "Slurm's multifactor priority, main and backfill loops, and preemption by QOS", recipe, options};
}

}  // namespace farm::policies
