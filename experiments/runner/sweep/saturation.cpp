#include "experiments/runner/sweep/saturation.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <string>
#include <utility>

#include "analysis/statistics/stopping.hpp"
#include "engine/run/simulate.hpp"
#include "experiments/runner/capacity/probe.hpp"
#include "experiments/runner/capacity/run_evidence.hpp"
#include "experiments/text/strings.hpp"

namespace farm::experiments {
namespace {

constexpr Quantity expected_load{"expected_load", "share", Better::neither, "The mean offered_load over all seeds"};
constexpr Quantity near_flag{"near_capacity", "", Better::neither, "1 if the load is inside that interval, else 0"};
constexpr Quantity saturated_flag{"saturated", "", Better::neither, "1 if the load is above that interval, else 0"};

/// One cell's row in the columns above.
struct CapacityRow {
  std::vector<analysis::Column>& columns;
  std::size_t row;

  double& operator[](const Quantity& quantity) const {
    const auto is_wanted = [&](const analysis::Column& column) { return column.info.name == quantity.name; };
    return std::ranges::find_if(columns, is_wanted)->numbers[row];
  }

  void judge(const RunEvidence& runs) const {
    const CapacityRow& cell = *this;
    const double load = cell[expected_load];
    const analysis::Estimate capacity =
        runs.correct({.value = cell[capacity_value], .low = cell[capacity_low], .high = cell[capacity_high]}, load);
    cell[capacity_value] = capacity.value;
    cell[capacity_low] = capacity.low;
    cell[capacity_high] = capacity.high;
    const bool saturated = is_saturated(load, capacity.high);
    cell[saturated_flag] = saturated ? 1 : 0;
    cell[near_flag] = !saturated && is_saturated(load, capacity.low) ? 1 : 0;
  }
};

std::vector<analysis::Column> empty_capacity_columns(std::size_t cells) {
  std::vector<analysis::Column> columns;
  const auto add = [&](const Quantity& quantity, double value) {
    columns.push_back({{.name = std::string(quantity.name),
                        .units = std::string(quantity.units),
                        .description = std::string(quantity.description)},
                       std::vector(cells, value)});
  };
  for (const Quantity& share : {capacity_value, capacity_low, capacity_high, expected_load}) {
    add(share, analysis::no_value);
  }
  for (const Quantity& flag : {near_flag, saturated_flag}) add(flag, 0);
  return columns;
}

/// A probe ignores the load, so its settings leave that out, and cells that differ only in their load share a probe.
Probe capacity_probe(const Plan& plan, std::size_t index) {
  constexpr std::array ignored{"workload.load ", "workload.load_on ", "workload.rate ", "workload.warmup "};
  const Cell& cell = plan.cells[index];
  const int replications = std::min(cell.replications, analysis::first_batch);
  std::string settings = fmt::format("probe = capacity for {} replications\n", replications);
  for (const std::string& line : split(cell.settings, '\n')) {
    if (std::ranges::none_of(ignored, [&](const char* key) { return line.starts_with(key); })) settings += line + '\n';
  }
  return {index, settings, [=](const Scenario& scenario, const PolicyFactory& policy, const RunOptions& options) {
            return probe_capacity(scenario, policy, options, replications);
          }};
}

}  // namespace

std::vector<bool> measure_capacities(Sweep& sweep, const std::vector<RunId>& runs) {
  const Plan& plan = sweep.planned().plan();
  std::vector<Probe> probes;
  std::map<std::size_t, RunEvidence> evidence;
  for (const RunId& run : runs) {
    const Cell& cell = plan.cells[run.cell];
    if (cell.mode != Mode::sample || run.replication >= analysis::first_batch) continue;
    if (run.replication == 0) probes.push_back(capacity_probe(plan, run.cell));
    if (sweep.options().shard.count == 0 || cell.precision) evidence[run.cell].add(sweep.record(run));
  }
  sweep.run(probes);

  std::vector<analysis::Column> columns = empty_capacity_columns(plan.cells.size());
  std::vector<bool> saturated(plan.cells.size());
  for (const Probe& probe : probes) {
    const CapacityRow row{columns, probe.cell};
    const analysis::RunRecord record = sweep.record(probe);
    for (const Quantity& figure : {capacity_value, capacity_low, capacity_high})
      row[figure] = record.metric(figure.name);
    row[expected_load] = plan.cells[probe.cell].expected_load;
    row.judge(evidence[probe.cell]);
    saturated[probe.cell] = row[saturated_flag] == 1;
  }
  for (analysis::Column& column : columns) sweep.add_cell_column(std::move(column));
  return saturated;
}

void judge_saturation(analysis::Results& merged) {
  std::vector<analysis::Column>& columns = merged.cells.columns;
  // Shards of earlier releases have no interval, and keep their verdicts.
  if (std::ranges::none_of(columns, [](const auto& column) { return column.info.name == near_flag.name; })) return;
  std::map<std::size_t, RunEvidence> evidence;
  for (std::size_t place = 0; place < merged.runs.size(); ++place) {
    const analysis::RunRow& run = merged.runs[place];
    if (run.replication >= analysis::first_batch || std::isnan(CapacityRow{columns, run.cell}[expected_load])) continue;
    evidence[run.cell].add(merged.record(place));
  }
  for (const auto& [cell, runs] : evidence) CapacityRow{columns, cell}.judge(runs);
}

}  // namespace farm::experiments
