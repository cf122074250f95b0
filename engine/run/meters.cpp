#include "engine/run/meters.hpp"

#include <algorithm>

#include "engine/effects/elastic/elastic_meter.hpp"
#include "engine/effects/failures/failures.hpp"
#include "engine/effects/grid/grid_meter.hpp"
#include "engine/effects/hardware/hardware_meters.hpp"
#include "engine/effects/hardware/repartitioning.hpp"
#include "engine/effects/hardware/topology.hpp"
#include "engine/effects/power/energy_bound.hpp"
#include "engine/effects/power/energy_meter.hpp"
#include "engine/effects/tenancy/project_meter.hpp"
#include "engine/metrics/jobs/job_records.hpp"
#include "engine/metrics/jobs/move_metrics.hpp"
#include "engine/metrics/jobs/outcomes.hpp"
#include "engine/metrics/jobs/preemption_metrics.hpp"
#include "engine/metrics/usage/cost_meter.hpp"
#include "engine/metrics/usage/fill_meter.hpp"
#include "engine/metrics/usage/usage_meter.hpp"
#include "engine/run/metric_groups.hpp"
#include "engine/run/scenario.hpp"

namespace farm {
namespace {

/// The metrics of every timed run: those of its jobs' outcomes, and then its time averages.
class TimedRunMeter final : public UsageMeter {
 public:
  TimedRunMeter(const Scenario& scenario, const RunState& state, const JobTotals& totals)
      : UsageMeter(state, scenario.fragmentation_basis()), scenario_(scenario), state_(state), totals_(totals) {}

 private:
  void on_preempt(const Running& running, SimTime restart, Work lost_work) override {
    if (!state_.job(running.job).measured) return;
    preemptions_.add(state_.shape_of(running).main_gpus(), restart, lost_work);
  }

  void report(const RunState& state, RunOutput& output) override {
    JobMetrics metrics(state, state.job_count(), totals_);
    RecordedWait recorded(state, scenario_.settings().workload);
    LowerBounds bounds(state);
    const bool all_ended = count_outcomes(state, metrics, recorded, bounds);
    if (all_ended) {
      metrics.report(output);
      preemptions_.report(output);
      recorded.report(output);
    }
    UsageMeter::report(state, output);
    if (all_ended && !has_elastic_jobs(state.shapes)) bounds.report(output);
  }

  const Scenario& scenario_;
  const RunState& state_;
  JobTotals totals_;
  PreemptionTotals preemptions_;
};

std::unique_ptr<Observer> make_fill_meter(const Scenario& scenario, const RunState& state, const JobTotals& totals) {
  std::optional<FillMeter::Gauge> power;
  if (const auto* energy = state.find<EnergyMeter>()) {
    power = {[energy] { return energy->watts(); }, &EnergyMeter::power_mean, &EnergyMeter::power_peak,
             &EnergyMeter::power};
  }
  return std::make_unique<FillMeter>(state, scenario.fragmentation_basis(), scenario.settings().workload, totals,
                                     power);
}

using Metrics = std::vector<const Quantity*>;

Metrics joined(std::initializer_list<Metrics> lists) {
  Metrics all;
  for (const Metrics& some : lists) all.insert(all.end(), some.begin(), some.end());
  return all;
}

}  // namespace

std::vector<std::unique_ptr<Observer>> make_meters(const Scenario& scenario, const RunState& state,
                                                   const JobTotals& totals, bool record_jobs) {
  std::vector<std::unique_ptr<Observer>> meters;
  if (scenario.workload().mode() == Mode::fill) {
    meters.push_back(make_fill_meter(scenario, state, totals));
  } else {
    meters.push_back(std::make_unique<TimedRunMeter>(scenario, state, totals));
    if (hourly_cost(state.cluster) > 0) meters.push_back(std::make_unique<CostMeter>(state.cluster));
  }
  if (record_jobs) meters.push_back(std::make_unique<JobRecords>());
  return meters;
}

std::vector<MetricGroup> metric_groups() {
  return {
      {"Jobs",
       "Of the measured jobs: all but warm-up, background and rejected jobs. A job's wait is all its time off the GPUs "
       "between arrival and end. Percentiles are exact, by nearest rank.",
       joined({JobMetrics::metrics(), RecordedWait::metrics()})},
      {"Use of the cluster",
       "Means over the window, which runs from the first measured arrival to the last arrival, or in a batch to the "
       "last end. A fill reports how it ends, apart from the two means. The typical request is an average over the "
       "requests that make up 95% of the workload.",
       joined({UsageMeter::metrics(), FillMeter::metrics()})},
      {"Preemptions and moves", "What it cost to stop or move running jobs.",
       joined({PreemptionTotals::metrics(), MoveTotals::metrics()})},
      {"Lower bounds", "What no policy could beat. Every timed run without elastic jobs reports them.",
       LowerBounds::metrics()},
      {"Projects",
       "Reported if the spec has a projects section. Those named project_ have a column for each project, such as "
       "project_wait_mean_vision; with over 100 projects, only for the listed ones.",
       ProjectMeter::metrics()},
      {"Cost", "Reported if nodes have a price.", CostMeter::metrics()},
      {"Hardware", "Each is reported if the spec has its subject: NPUs, wait targets, speeds, a topology or MIG.",
       joined({{&NpuMeter::utilization, &NpuMeter::offered_load, &WaitTargetMeter::met, &GoodputMeter::goodput,
                &Topology::spread},
               Repartitioning::metrics()})},
      {"Failures",
       "Reported if the spec has failures or downtime.",
       {&Failures::faults, &Failures::restarts, &Failures::lost_work, &Failures::devices_down}},
      {"Elastic jobs", "Reported if the spec has elastic jobs or hardware.speeds.", ElasticMeter::metrics()},
      {"Desktop grids",
       "Reported if the spec has a grid section. A guest is a task that runs on someone else's desktop, and a piece is "
       "its work between two saves.",
       grid::Totals::metrics()},
      {"Power and energy", "Reported if the spec has a power section. A fill has only power_mean and power_peak.",
       joined({EnergyMeter::metrics(), {&EnergyBound::bound}})},
  };
}

std::vector<const Quantity*> known_metrics() {
  Metrics all;
  for (const MetricGroup& group : metric_groups()) all.insert(all.end(), group.metrics.begin(), group.metrics.end());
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

const Quantity* curve_named(std::string_view name) {
  std::vector<const Quantity*> curves = JobMetrics::histograms();
  curves.push_back(&EnergyMeter::power);
  for (const Quantity* curve : curves) {
    if (curve->name == name) return curve;
  }
  return metric_of_column(name);  // Some metrics are also followed over time.
}

}  // namespace farm
