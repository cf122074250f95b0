#include "policies/part_groups.hpp"

// A row for each part and named policy, under its heading in `farm list`. Each names the function that declares it.
// clang-format off
#define FARM_BUILT_IN_PARTS(GROUP, ROW) \
  GROUP("Whole policies", "Each chooses all its parts. A part written beside one replaces that part, as in slurm+first-fit.") \
  ROW(gpu_aware_policy) \
  ROW(slurm_policy) \
  ROW(kueue_policy) \
  ROW(srtf_policy) \
  ROW(tiresias_policy) \
  \
  GROUP("Orders", "Which waiting job goes first. Ties go to the earlier arrival. The default is fifo.") \
  ROW(fifo_order) \
  ROW(sjf_order) \
  ROW(priority_order) \
  ROW(qssf_order) \
  ROW(wfp3_order) \
  ROW(unicep_order) \
  ROW(f1_order) \
  ROW(remaining_order) \
  ROW(las_order) \
  ROW(aged_size_order) \
  ROW(fair_share_order) \
  ROW(drf_order) \
  ROW(multifactor_order) \
  \
  GROUP("Admissions", "What happens when the first job does not fit. The default is strict.") \
  ROW(strict_admission) \
  ROW(skip_admission) \
  ROW(easy_admission) \
  ROW(easy_sjbf_admission) \
  ROW(conservative_admission) \
  ROW(headroom_admission) \
  ROW(slurm_loops_admission) \
  ROW(cohort_admission) \
  \
  GROUP("Placements", "Which nodes and GPUs a job gets. Ties go to the earliest node. The default is best-fit.") \
  ROW(first_fit_placement) \
  ROW(best_fit_placement) \
  ROW(spread_placement) \
  ROW(aligned_placement) \
  ROW(random_placement) \
  ROW(compact_placement) \
  ROW(cons_tres_placement) \
  ROW(fastest_placement) \
  ROW(round_robin_placement) \
  \
  GROUP("Preemptions", "Which running jobs are stopped to make room. By default none is.") \
  ROW(preempt_preemption) \
  ROW(qos_preemption) \
  ROW(rerank_preemption) \
  ROW(reclaim_preemption) \
  \
  GROUP("Fragmentation", "Parts that keep free GPUs usable. The first five are from Weng et al. (USENIX ATC 2023).") \
  ROW(best_fit_2d_placement) \
  ROW(dot_product_placement) \
  ROW(gpu_packing_placement) \
  ROW(gpu_clustering_placement) \
  ROW(fgd_placement) \
  ROW(least_waste_placement) \
  ROW(defragment_preemption) \
  \
  GROUP("Elastic jobs and mixed GPUs", "Policies that hand out all GPUs afresh in rounds. They take no other parts.") \
  ROW(gavel_policy) \
  ROW(tiresias_scatter_policy) \
  ROW(optimus_policy) \
  ROW(pollux_policy) \
  ROW(sia_policy) \
  ROW(gpu_aware_elastic_policy) \
  \
  GROUP("Power and slow GPUs", "Parts for a spec with a power section, in which GPUs of one model differ in watts or speed.") \
  ROW(cpu_power_placement) \
  ROW(gpu_power_placement) \
  ROW(cpu_gpu_power_placement) \
  ROW(worst_power_placement) \
  ROW(thrifty_placement) \
  ROW(pwr_placement) \
  ROW(pwr_fgd_placement) \
  ROW(pm_first_placement) \
  ROW(pal_placement) \
  ROW(hungriest_first_admission) \
  ROW(sensitive_first_admission) \
  ROW(reshuffle_preemption) \
  ROW(energy_match_policy) \
  \
  GROUP("Desktop grids", "Which idle desktop gets a task, in a spec with a grid section. Elsewhere these act as first-fit.") \
  ROW(geometric_mean_placement) \
  ROW(job_weighted_placement) \
  ROW(longest_idle_placement) \
  ROW(speed_survival_placement) \
  ROW(recent_mean_placement) \
  ROW(learned_placement) \
  ROW(idle_oracle_placement) \
  /* end of rows */
// clang-format on

namespace farm::policies {

#define FARM_NO_GROUP(title, about)
#define FARM_DECLARE(function) Part function();
FARM_BUILT_IN_PARTS(FARM_NO_GROUP, FARM_DECLARE)

std::vector<PartGroup> built_in_groups() {
  std::vector<PartGroup> groups;
#define FARM_OPEN_GROUP(title, about) groups.push_back({title, about, {}});
#define FARM_ADD(function) groups.back().parts.push_back(function());
  FARM_BUILT_IN_PARTS(FARM_OPEN_GROUP, FARM_ADD)
  return groups;
}

std::vector<Part> built_in_parts() {
  std::vector<Part> parts;
  for (PartGroup& group : built_in_groups()) {
    for (Part& part : group.parts) {
      // farm's own orders and admissions leave nodes to the placement, unless one says otherwise as it is made.
      if (part.kind() == PartKind::order || part.kind() == PartKind::admission) part.tells_nodes_apart = false;
      parts.push_back(std::move(part));
    }
  }
  return parts;
}

}  // namespace farm::policies
