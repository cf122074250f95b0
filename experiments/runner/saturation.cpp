#include "experiments/runner/saturation.hpp"

#include <algorithm>
#include <array>

#include "analysis/statistics/estimate.hpp"
#include "experiments/runner/probe.hpp"
#include "experiments/text/strings.hpp"

namespace farm::experiments {
namespace {

/// A cell's settings without those that a probe ignores, so that cells which differ only in them share one.
std::string probe_settings(const Cell& cell) {
  constexpr std::array ignored{"workload.load ", "workload.load_on ", "workload.rate ", "workload.warmup "};
  std::string settings = "probe = capacity\n";
  for (const std::string& line : split(cell.settings, '\n')) {
    if (std::none_of(ignored.begin(), ignored.end(), [&](const char* key) { return line.starts_with(key); })) {
      settings += line + '\n';
    }
  }
  return settings;
}

}  // namespace

std::vector<bool> probe_capacities(Sweep& sweep, const std::vector<RunId>& runs) {
  const std::vector<Cell>& cells = sweep.planned().plan().cells;
  std::vector<Probe> probes;
  for (const RunId& run : runs) {
    const Cell& cell = cells[run.cell];
    if (cell.mode != Mode::sample || (!probes.empty() && probes.back().cell == run.cell)) continue;
    probes.push_back({run.cell, probe_settings(cell),
                      [&cell](const Scenario& scenario, const PolicyFactory& /*policy*/, const RunOptions& options) {
                        RunOutput output;
                        output.add(capacity_quantity, probe_capacity(scenario, cell.policy, options));
                        return output;
                      }});
  }
  sweep.run(probes);

  analysis::Column capacities{{.name = std::string(capacity_quantity.name),
                               .units = std::string(capacity_quantity.units),
                               .description = std::string(capacity_quantity.description)},
                              std::vector(cells.size(), analysis::no_value)};
  analysis::Column flags{{.name = "saturated", .description = "1 if the load is at or above the capacity, else 0"},
                         std::vector(cells.size(), 0.0)};
  std::vector<bool> saturated(cells.size());
  for (const Probe& probe : probes) {
    capacities.numbers[probe.cell] = sweep.record(probe).metric(capacity_quantity.name);
    saturated[probe.cell] = is_saturated(cells[probe.cell].expected_load, capacities.numbers[probe.cell]);
    flags.numbers[probe.cell] = saturated[probe.cell] ? 1 : 0;
  }
  sweep.add_cell_column(std::move(capacities));
  sweep.add_cell_column(std::move(flags));
  return saturated;
}

}  // namespace farm::experiments
