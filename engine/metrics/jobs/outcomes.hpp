#pragma once

#include "engine/metrics/jobs/job_metrics.hpp"
#include "engine/metrics/jobs/lower_bounds.hpp"
#include "engine/metrics/jobs/recorded_wait.hpp"

namespace farm {

/// Shows each measured job's outcome to all three, in one pass, since a large run's jobs do not fit in the cache.
/// Returns false, early, if some job has not ended.
bool count_outcomes(const RunState& state, JobMetrics& metrics, RecordedWait& recorded, LowerBounds& bounds);

}  // namespace farm
