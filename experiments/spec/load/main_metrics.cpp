#include "experiments/spec/load/main_metrics.hpp"

#include <algorithm>
#include <string_view>

#include "analysis/statistics/cells.hpp"

namespace farm::experiments {

void MainMetrics::add(const Scenario& scenario) {
  const ScenarioSettings& settings = scenario.settings();
  const HardwareSettings& hardware = settings.hardware;
  const bool loses_work = hardware.failures || hardware.checkpoints;
  all_have_owners_ = all_have_owners_ && settings.grid;
  all_have_power_ = all_have_power_ && settings.power;
  all_lose_work_ = all_lose_work_ && loses_work;
  run_times_vary_ = run_times_vary_ || loses_work || hardware.sharing_slowdown || hardware.topology ||
                    hardware.speeds || has_elastic_jobs(scenario.workload().shapes());
  if (std::ranges::all_of(hardware.measured_on, &std::string::empty)) return;
  for (const NodeType& type : scenario.cluster().types()) {
    if (type.gpus > 0) models_.insert(type.model);
  }
}

std::vector<std::string> MainMetrics::of(const Cell& cell) const {
  std::vector<std::string> metrics;
  const auto add = [&](std::string_view name) {
    if (std::ranges::count(metrics, name) == 0) metrics.emplace_back(name);
  };
  const bool is_fill = cell.mode == Mode::fill;
  const bool has_arrivals = !is_fill && cell.mode != Mode::batch;
  if (cell.precision) add(cell.precision->metric);
  if (all_have_owners_) add("guest_throughput");
  if (all_have_power_) add(is_fill ? "power_mean" : "energy");
  if (all_lose_work_ && !is_fill) add("goodput");
  if (has_arrivals && ((run_times_vary_ && !all_lose_work_) || models_.size() > 1)) add("jct_mean");
  add(analysis::main_metric_of(mode_names[static_cast<int>(cell.mode)]));
  if (metrics.size() == 1) metrics.clear();
  return metrics;
}

}  // namespace farm::experiments
