#include "engine/workload/replay/logged_states.hpp"

#include <algorithm>

namespace farm {

LoggedStates::LoggedStates(const Trace& trace, const TraceJobs& jobs, std::span<const std::int32_t> firsts,
                           std::span<const ShapeId> shapes) {
  ended_.reserve(firsts.back());  // The openings point into it.
  std::vector<std::int32_t> candidates;
  std::int32_t next = 0;
  for (const std::int32_t first : firsts) {
    while (next < first) candidates.push_back(next++);
    auto& [present, state] = openings_.emplace_back();
    state.time = jobs.arrival(first);
    for (const std::int32_t index : candidates) {
      const Submission job = jobs[index];
      const auto wait = trace.recorded_wait(job.row);
      if (!wait) continue;
      const SimTime start = trace.recorded_eligible(job) + *wait;
      if (const SimTime end = start + time_held(job); end <= state.time) {
        ended_.push_back({job.user, job.project, job.qos, shapes[job.shape], start, end});
        continue;
      }
      if (start < state.time) state.running.push_back({static_cast<JobId>(present.size()), start, {}});
      present.push_back(index);
    }
    std::ranges::stable_sort(state.running, {}, &StartingState::RunningJob::since);
    state.ended = ended_;
    candidates = present;
  }
}

}  // namespace farm
