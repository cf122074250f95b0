#include "engine/metrics/meters.hpp"

#include <algorithm>
#include <limits>

#include "engine/effects/effect.hpp"
#include "engine/effects/grid/grid_meter.hpp"
#include "engine/effects/hardware.hpp"
#include "engine/effects/power/power_effects.hpp"
#include "engine/effects/project_meter.hpp"
#include "engine/effects/repartitioning.hpp"
#include "engine/metrics/cost_meter.hpp"
#include "engine/metrics/fill_meter.hpp"
#include "engine/metrics/job_metrics.hpp"
#include "engine/metrics/job_records.hpp"
#include "engine/metrics/lower_bounds.hpp"
#include "engine/metrics/move_metrics.hpp"
#include "engine/metrics/recorded_wait.hpp"
#include "engine/metrics/usage_meter.hpp"
#include "engine/simulation/run_state.hpp"

namespace farm {
namespace {

/// All in one pass, since a large run's jobs do not fit in the cache.
[[gnu::flatten]] void count_outcomes(const RunState& state, JobMetrics& metrics, RecordedWait& recorded,
                                     LowerBounds& bounds) {
  for (JobId id = 0, count = state.job_count(); id < count; ++id) {
    const Submission& job = state.job(id);
    const JobState& last = state.states[id];
    if (!job.measured) continue;
    if (last.phase == Phase::rejected) {
      metrics.add_rejected();
      continue;
    }
    const JobOutcome outcome{job, state.wait_of(id), last.ran, last.phase == Phase::killed};
    metrics.add(outcome);
    recorded.add(outcome);
    bounds.add(outcome);
  }
}

void report_outcomes(const RunState& state, RunOutput& output) {
  JobMetrics metrics(state, state.job_count());
  RecordedWait recorded(state);
  LowerBounds bounds(state);
  count_outcomes(state, metrics, recorded, bounds);
  const auto others = std::ssize(output.metrics);
  metrics.report(output);
  state.preemptions.report(output);
  recorded.report(output);
  std::rotate(output.metrics.begin(), output.metrics.begin() + others, output.metrics.end());
  if (state.list.release == Release::on_arrival) bounds.report(output);
}

}  // namespace

Meters::Meters(const RunState& state, bool record_jobs) : record_jobs_(record_jobs) {
  if (!state.has_clock()) {
    observers_.push_back(std::make_unique<FillMeter>(state));
  } else if (hourly_cost(state.cluster) > 0) {
    observers_.push_back(std::make_unique<CostMeter>(state.cluster));
  }
  if (record_jobs) observers_.push_back(std::make_unique<JobRecords>());
}

std::vector<Observer*> Meters::observers() const {
  std::vector<Observer*> observers;
  observers.reserve(observers_.size());
  for (const auto& observer : observers_) observers.push_back(observer.get());
  return observers;
}

void Meters::report_jobs(const RunState& state, RunOutput& output) const {
  if (state.has_clock()) report_outcomes(state, output);
  if (!record_jobs_) return;
  for (const auto& effect : state.effects) effect->report_jobs(output);
}

std::vector<const Quantity*> known_metrics() {
  std::vector<const Quantity*> all;
  for (const auto& some : {
           JobMetrics::metrics(),
           RecordedWait::metrics(),
           UsageMeter::metrics(),
           FillMeter::metrics(),
           MoveTotals::metrics(),
           Repartitioning::metrics(),
           PreemptionTotals::metrics(),
           ProjectMeter::metrics(),
           LowerBounds::metrics(),
           CostMeter::metrics(),
           hardware_metrics(),
           grid::Totals::metrics(),
           power_metrics(),
       }) {
    all.insert(all.end(), some.begin(), some.end());
  }
  return all;
}

const Quantity* metric_of_column(std::string_view column) {
  for (const Quantity* metric : known_metrics()) {
    if (!column.starts_with(metric->name)) continue;
    const std::string_view rest = column.substr(metric->name.size());
    if (rest.empty() || (metric->traits.has_subject && rest.front() == '_')) return metric;
  }
  return nullptr;
}

double RunOutput::metric(std::string_view name, std::string_view subject) const {
  for (const MetricValue& metric : metrics) {
    if (metric.quantity->name == name && metric.subject == subject) return metric.value;
  }
  return std::numeric_limits<double>::quiet_NaN();
}

}  // namespace farm
