#include "experiments/site_check/replayed_log.hpp"

#include <fmt/format.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <bit>
#include <map>
#include <span>

#include "engine/workload/inputs/trace_jobs.hpp"
#include "experiments/replay/job_groups.hpp"
#include "experiments/replay/rejection_recorder.hpp"
#include "experiments/runner/execute/resources.hpp"

namespace farm::experiments {
namespace {

/// "1 GPU", "2 GPUs", "3-4 GPUs", "5-8 GPUs" and so on; jobs without GPUs go by their CPUs, in steps of four times.
std::string size_class(const Request& request) {
  if (request.gpus > 0) {
    const auto most = std::bit_ceil(static_cast<std::uint64_t>((request.gpus + one_gpu - 1) / one_gpu));
    return most == 1 ? "1 GPU" : most == 2 ? "2 GPUs" : fmt::format("{}-{} GPUs", most / 2 + 1, most);
  }
  std::int64_t most = 1;
  while (most * one_cpu < request.cpus) most *= 4;
  return most == 1 ? "1 CPU" : fmt::format("{}-{} CPUs", most / 4 + 1, most);
}

/// The job of each row of the trace in a run, or `no_job`.
std::vector<JobId> jobs_by_row(const RunState& state, const Trace& trace) {
  std::vector<JobId> ids(trace.recorded_waits.size(), no_job);
  for (JobId id = 0; id < state.job_count(); ++id) {
    if (state.job(id).measured && trace.recorded_wait(state.job(id).row)) ids[state.job(id).row] = id;
  }
  return ids;
}

void list_jobs(const RunState& state, const Trace& trace, ReplayedLog& log) {
  double cpus = 0;
  for (const NodeGroup& group : state.cluster.groups()) cpus += group.count * static_cast<double>(group.type.cpus);
  const std::vector<JobId> ids = jobs_by_row(state, trace);
  for (const Submission& job : trace.jobs) {
    const auto wait = trace.recorded_wait(job.row);
    if (!wait || ids[job.row] == no_job) continue;
    const JobId id = ids[job.row];
    if (state.states[id].phase == Phase::rejected) {
      ++log.rejected;
      continue;
    }
    const Shape& shape = state.shape_of(id);
    auto& [partitions, accounts, qos, sizes] = log.group_names;
    log.jobs.push_back(
        {.row = job.row,
         .arrival = to_seconds(trace.recorded_eligible(job)),
         .wait = to_seconds(*wait),
         .run_time = to_seconds(time_held(job)),
         .shares = {shape.main_gpus() > 0 ? to_gpus(shape.main_gpus()) / to_gpus(state.cluster.capacity(main_class))
                                          : 0,
                    static_cast<double>(shape.request.cpus) / cpus},
         .groups = {partitions.add(group_name(state, id, Grouping::pool)),
                    accounts.add(group_name(state, id, Grouping::project)),
                    qos.add(group_name(state, id, Grouping::qos)), sizes.add(size_class(shape.request))}});
  }
}

/// Until the first start, as in the log.
std::vector<float> waits_in(const RunState& state, const Trace& trace, std::span<const ReplayedLog::LoggedJob> jobs) {
  const std::vector<JobId> ids = jobs_by_row(state, trace);
  std::vector<float> waits;
  waits.reserve(jobs.size());
  for (const ReplayedLog::LoggedJob& job : jobs) {
    const JobId id = ids[job.row];
    waits.push_back(static_cast<float>(to_seconds(state.lifetimes[id].start - state.job(id).arrival)));
  }
  return waits;
}

}  // namespace

bool can_be_checked(const Scenario& scenario) {
  const WorkloadSettings& workload = scenario.settings().workload;
  return workload.mode == Mode::replay && !workload.load && !workload.rate && !workload.windows &&
         std::ranges::any_of(workload.trace->jobs, [&](const Submission& job) {
           return job.duration > SimTime{} && workload.trace->recorded_wait(job.row);
         });
}

ReplayedLog replay_log(const Scenario& scenario, int replications, const ReplicationMaker& make_run) {
  const Trace& trace = *scenario.settings().workload.trace;
  ReplayedLog log;
  log.waits.resize(replications);
  RejectionRecorder rejections;
  FinalStateReader first([&](const RunState& state) {
    list_jobs(state, trace, log);
    log.waits.front() = waits_in(state, trace, log.jobs);
  });
  make_run(0, {&first, &rejections});
  std::map<std::string_view, int> counts;
  for (const auto& entry : rejections.causes()) ++counts[entry.second];
  if (!counts.empty()) {
    log.rejection_cause = std::ranges::max_element(counts, {}, [](const auto& entry) { return entry.second; })->first;
  }
  tbb::task_arena(available_threads()).execute([&] {
    tbb::parallel_for(1, replications, [&](int replication) {
      FinalStateReader reader(
          [&](const RunState& state) { log.waits[replication] = waits_in(state, trace, log.jobs); });
      make_run(replication, {&reader});
    });
  });
  return log;
}

}  // namespace farm::experiments
