#include "experiments/replay/job_groups.hpp"

#include <vector>

#include "engine/metrics/jobs/job_metrics.hpp"

namespace farm::experiments {

void read_final_state(const Replay& replay, const std::function<void(const RunState&)>& read) {
  FinalStateReader reader(read);
  replay.run({&reader});
}

std::string_view group_name(const RunState& state, JobId job, Grouping by) {
  const JobNames& names = state.texts.names;
  switch (by) {
    case Grouping::user: return names.users[state.job(job).user];
    case Grouping::project: return names.projects[state.job(job).project];
    case Grouping::qos: return names.qos[state.job(job).qos];
    case Grouping::pool: break;
  }
  return state.shape_of(job).request.pool;
}

std::map<std::string, RunOutput> metrics_by_group(const RunState& state, const GroupOf& group_of) {
  std::map<std::string_view, std::vector<JobId>> groups;
  for (JobId id = 0; id < state.job_count(); ++id) {
    if (const auto group = group_of(id); group && state.job(id).measured) groups[*group].push_back(id);
  }
  std::map<std::string, RunOutput> outputs;
  for (const auto& [name, ids] : groups) {
    JobMetrics metrics(state, ids.size());
    for (const JobId id : ids) {
      const JobState& last = state.states[id];
      if (last.phase == Phase::rejected) {
        metrics.add_rejected();
      } else {
        metrics.add({state.job(id), state.wait_of(id), last.ran, last.phase == Phase::killed});
      }
    }
    metrics.report(outputs[std::string(name)]);
  }
  return outputs;
}

}  // namespace farm::experiments
