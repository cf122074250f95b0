#include "engine/effects/hardware/hardware_meters.hpp"

#include <algorithm>

#include "engine/workload/inputs/trace_jobs.hpp"

namespace farm {

void GoodputMeter::on_stop(const Running& running, StopReason reason) {
  const Submission& job = state_.job(running.job);
  if (!is_final(reason) || !job.measured) return;
  Work work = job.work();
  if (reason == StopReason::killed) {
    work = state_.progress_of(running.job).done();
  }
  const double gpus = to_gpus(state_.shape_of(running.job).main_gpus());
  work_ += gpus * to_seconds(work);
  held_ += gpus * to_seconds(state_.states[running.job].ran);
  if (gpus > 0 && !state_.extra_gpu_time.empty()) held_ += state_.extra_gpu_time[running.job] / 1e6;
}

void GoodputMeter::report(const RunState& /*state*/, RunOutput& output) { output.add(goodput, work_ / held_); }

void WaitTargetMeter::report(const RunState& state, RunOutput& output) {
  double jobs = 0;
  double in_time = 0;
  for (JobId id = 0; id < state.job_count(); ++id) {
    const Submission& job = state.job(id);
    const std::optional<SimTime>& target = targets_[job.source];
    if (!job.measured || job.type != JobType::inference || !target) continue;
    ++jobs;
    if (state.states[id].phase != Phase::rejected && state.wait_of(id) <= *target) ++in_time;
  }
  output.add(met, in_time / jobs);
}

Milli NpuMeter::npus_of(const Shape& shape) {
  return shape.request.accelerator == Accelerator::npu && shape.can_run() ? shape.gpus() : 0;
}

void NpuMeter::on_advance(const RunState& state, SimTime until) {
  if (from_ != never && to_ == never) held_time_ += static_cast<double>(held_) * to_seconds(until - state.now);
}

void NpuMeter::report(const RunState& state, RunOutput& output) {
  const bool is_fill = state.find<FillMode>() != nullptr;
  double asked = 0;
  for (JobId id = 0; id < state.job_count(); ++id) {
    const Submission& job = state.job(id);
    const SimTime inside = std::min(job.arrival + time_held(job), to_) - std::max(job.arrival, from_);
    asked += static_cast<double>(npus_of(state.shape_of(id))) * (is_fill ? 1 : to_seconds(std::max(inside, SimTime{})));
  }
  const auto npus = static_cast<double>(state.cluster.capacity_of(Accelerator::npu));
  const double capacity = is_fill ? npus : npus * to_seconds(to_ - from_);
  output.add(utilization, (is_fill ? static_cast<double>(held_) : held_time_) / capacity);
  output.add(offered_load, asked / capacity);
}

}  // namespace farm
