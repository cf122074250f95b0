#include "policies/api/registry.hpp"

// A row for each part and named policy, in the order of `farm list`. Each names the function that declares it.
// clang-format off
#define FARM_BUILT_IN_PARTS(ROW) \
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
  ROW(strict_admission) \
  ROW(skip_admission) \
  ROW(easy_admission) \
  ROW(easy_sjbf_admission) \
  ROW(conservative_admission) \
  ROW(headroom_admission) \
  ROW(slurm_loops_admission) \
  ROW(cohort_admission) \
  ROW(hungriest_first_admission) \
  ROW(sensitive_first_admission) \
  \
  ROW(first_fit_placement) \
  ROW(best_fit_placement) \
  ROW(spread_placement) \
  ROW(aligned_placement) \
  ROW(random_placement) \
  ROW(compact_placement) \
  ROW(cons_tres_placement) \
  ROW(fastest_placement) \
  ROW(round_robin_placement) \
  ROW(geometric_mean_placement) \
  ROW(job_weighted_placement) \
  ROW(longest_idle_placement) \
  ROW(speed_survival_placement) \
  ROW(recent_mean_placement) \
  ROW(learned_placement) \
  ROW(idle_oracle_placement) \
  ROW(best_fit_2d_placement) \
  ROW(dot_product_placement) \
  ROW(gpu_packing_placement) \
  ROW(gpu_clustering_placement) \
  ROW(fgd_placement) \
  ROW(least_waste_placement) \
  ROW(cpu_power_placement) \
  ROW(gpu_power_placement) \
  ROW(cpu_gpu_power_placement) \
  ROW(worst_power_placement) \
  ROW(thrifty_placement) \
  ROW(pm_first_placement) \
  ROW(pal_placement) \
  ROW(pwr_placement) \
  ROW(pwr_fgd_placement) \
  \
  ROW(preempt_preemption) \
  ROW(qos_preemption) \
  ROW(rerank_preemption) \
  ROW(reclaim_preemption) \
  ROW(reshuffle_preemption) \
  ROW(defragment_preemption) \
  \
  ROW(gpu_aware_policy) \
  ROW(srtf_policy) \
  ROW(tiresias_policy) \
  ROW(slurm_policy) \
  ROW(kueue_policy) \
  ROW(gavel_policy) \
  ROW(energy_match_policy) \
  ROW(tiresias_scatter_policy) \
  ROW(optimus_policy) \
  ROW(pollux_policy) \
  ROW(sia_policy) \
  ROW(gpu_aware_elastic_policy) \
  /* end of rows */
// clang-format on

namespace farm::policies {

#define FARM_DECLARE(function) Part function();
FARM_BUILT_IN_PARTS(FARM_DECLARE)

std::vector<Part> built_in_parts() {
#define FARM_CALL(function) function(),
  std::vector<Part> parts{FARM_BUILT_IN_PARTS(FARM_CALL)};
  // farm's own orders and admissions leave nodes to the placement, unless one says otherwise as it is made.
  for (Part& part : parts) {
    if (part.kind() == PartKind::order || part.kind() == PartKind::admission) part.tells_nodes_apart = false;
  }
  return parts;
}

}  // namespace farm::policies
