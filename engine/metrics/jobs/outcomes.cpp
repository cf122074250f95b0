#include "engine/metrics/jobs/outcomes.hpp"

#include "engine/kernel/run_state.hpp"

namespace farm {

[[gnu::flatten]] bool count_outcomes(const RunState& state, JobMetrics& metrics, RecordedWait& recorded,
                                     LowerBounds& bounds) {
  for (JobId id = 0, count = state.job_count(); id < count; ++id) {
    const Submission& job = state.job(id);
    const JobState& last = state.states[id];
    if (!job.measured) continue;
    if (last.phase == Phase::rejected) {
      metrics.add_rejected();
      continue;
    }
    if (state.lifetimes[id].end == never) return false;
    const JobOutcome outcome{job, state.wait_of(id), last.ran, last.phase == Phase::killed};
    metrics.add(outcome);
    recorded.add(outcome);
    bounds.add(outcome);
  }
  return true;
}

}  // namespace farm
