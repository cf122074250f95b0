#include "engine/metrics/jobs/recorded_wait.hpp"

#include <algorithm>
#include <map>

#include "engine/kernel/run_state.hpp"
#include "engine/workload/inputs/settings.hpp"

namespace farm {
namespace {

constexpr Quantity recorded_wait_mean{
    "recorded_wait_mean",
    "s",
    Better::neither,
    "Mean wait on the real cluster, of the measured jobs for which the trace has one and of those still pending",
    {.is_reference = true}};

}  // namespace

RecordedWait::RecordedWait(const RunState& state, const WorkloadSettings& workload) {
  if (workload.mode != Mode::replay || workload.load || workload.rate) return;
  waits_ = workload.trace->recorded_waits;
  if (!workload.trace->pending.empty()) add_pending(state, workload);
}

// Those count that the run would have measured: they arrive in its window, and its cluster could hold them.
void RecordedWait::add_pending(const RunState& state, const WorkloadSettings& workload) {
  const Trace& trace = *workload.trace;
  const auto has_gpus = [&](const Job& job) { return trace.requests[job.shape].gpus > 0; };
  const auto first = std::ranges::find_if(trace.jobs, [&](const Submission& job) {
    return job.duration > SimTime{} && (has_gpus(job) || workload.cpu_jobs != CpuJobs::skip);
  });
  const auto window_of = [&](const Job& job) {
    return workload.windows ? max_time(job.arrival - first->arrival, SimTime{}) / *workload.windows : 0;
  };
  const auto window = window_of(state.jobs.back());
  std::map<ShapeId, bool> can_run;
  for (const Job& job : trace.pending) {
    if (window_of(job) != window || (!has_gpus(job) && workload.cpu_jobs != CpuJobs::measure)) continue;
    const auto [known, is_new] = can_run.try_emplace(job.shape);
    if (is_new) known->second = make_shape(trace.requests[job.shape], state.cluster).can_run();
    if (!known->second) continue;
    sum_ += static_cast<double>(waits_[job.row].count());
    ++count_;
  }
}

std::vector<const Quantity*> RecordedWait::metrics() { return {&recorded_wait_mean}; }

void RecordedWait::add(const JobOutcome& outcome) {
  const auto row = static_cast<std::size_t>(outcome.job.row);
  if (row >= waits_.size() || waits_[row] < SimTime{}) return;
  sum_ += static_cast<double>(waits_[row].count());
  ++count_;
}

void RecordedWait::report(RunOutput& output) const {
  if (count_ > 0) output.add(recorded_wait_mean, sum_ / static_cast<double>(count_) / 1e6);
}

}  // namespace farm
