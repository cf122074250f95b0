#include "engine/metrics/recorded_wait.hpp"

#include "engine/simulation/run_state.hpp"
#include "engine/simulation/scenario.hpp"

namespace farm {
namespace {

constexpr Quantity recorded_wait_mean{
    "recorded_wait_mean", "s", Better::neither,
    "Mean wait on the real cluster, of the measured jobs for which the trace has one"};

}  // namespace

RecordedWait::RecordedWait(const RunState& state) {
  const WorkloadSettings& workload = state.scenario.settings().workload;
  if (workload.mode == Mode::replay && !workload.load && !workload.rate) waits_ = workload.trace->recorded_waits;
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
