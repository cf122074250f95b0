#include "engine/metrics/jobs/preemption_metrics.hpp"

namespace farm {
namespace {

constexpr Quantity preemption_count{"preemptions", "stops", Better::lower,
                                    "Times that the policy stopped a measured job"};
constexpr Quantity preemption_overhead{"preemption_overhead", "GPU-hours", Better::lower,
                                       "GPU time that preempted jobs spent saving and restarting"};
constexpr Quantity preemption_loss{"preemption_lost_work", "GPU-hours", Better::lower,
                                   "Work that preempted jobs had to do again"};

}  // namespace

void PreemptionTotals::report(RunOutput& output) const {
  constexpr double seconds_per_hour = 3600;
  output.add(preemption_count, static_cast<double>(count));
  output.add(preemption_overhead, overhead / seconds_per_hour);
  output.add(preemption_loss, lost / seconds_per_hour);
}

std::vector<const Quantity*> PreemptionTotals::metrics() {
  return {&preemption_count, &preemption_overhead, &preemption_loss};
}

}  // namespace farm
