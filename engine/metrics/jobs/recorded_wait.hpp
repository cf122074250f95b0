#pragma once

#include <span>
#include <vector>

#include "engine/metrics/jobs/job_outcome.hpp"
#include "engine/model/run_output.hpp"

namespace farm {

struct RunState;
struct WorkloadSettings;

/// The mean wait that the jobs had on the real cluster, if the run replays a trace that records it, at its own pace.
/// Jobs that were still pending when the log was taken count with their wait so far, though they cannot be replayed.
class RecordedWait {
 public:
  RecordedWait(const RunState& state, const WorkloadSettings& workload);

  static std::vector<const Quantity*> metrics();

  void add(const JobOutcome& outcome);
  void report(RunOutput& output) const;

 private:
  void add_pending(const RunState& state, const WorkloadSettings& workload);

  std::span<const SimTime> waits_;  ///< By row; negative where unknown.
  double sum_ = 0;
  std::int64_t count_ = 0;
};

}  // namespace farm
