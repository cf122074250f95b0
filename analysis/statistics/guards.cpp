#include "analysis/statistics/guards.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

#include "analysis/statistics/readable.hpp"

namespace farm::analysis {
namespace {

bool exceeds_margin(const Contrast& contrast, double margin) {
  Contrast point = contrast;
  point.change.low = point.change.high = contrast.change.value;
  return !point.within(margin);
}

void add_changes(const Cells& cells, const Lineup& lineup, const Column& metric, bool in_any_mode,
                 GuardChanges& changes) {
  const ColumnTraits& traits = metric.info.traits;
  std::vector<std::pair<const CellRuns*, GuardChange>> tested;
  std::vector<double> p_values;
  for (const Lineup::Group& group : lineup.groups) {
    const CellRuns& baseline = *group.cells[group.baseline];
    for (const CellRuns* cell : group.cells) {
      const bool guards = in_any_mode || std::ranges::count(traits.guarded_modes, cells.mode(*cell)) > 0;
      if (!guards || cell == &baseline || cell->saturated || !cells.cover_same_jobs(*cell, baseline, metric)) continue;
      const Pairs pairs = cells.pairs(*cell, baseline, metric);
      if (pairs.values == pairs.baseline) continue;
      const Contrast change = contrast(pairs, is_share(metric.info));
      const bool is_loss = (change.change.value > change.no_change()) == (metric.info.better == "lower");
      tested.push_back({cell, {&metric.info, change, is_loss, !baseline.saturated || !traits.grows_with_backlog}});
      p_values.push_back(change.change.p);
    }
  }
  const std::vector<double> adjusted = holm(p_values);
  for (std::size_t test = 0; test < tested.size(); ++test) {
    const auto& [cell, change] = tested[test];
    if (adjusted[test] < error_rate && exceeds_margin(change.contrast, traits.margin)) changes[cell].push_back(change);
  }
}

}  // namespace

double GuardChange::size() const {
  const double ratio = contrast.scale == Scale::ratio ? contrast.change.value : contrast.mean / contrast.baseline_mean;
  return std::max(ratio, 1 / ratio);
}

std::string GuardChange::figure() const {
  if (!has_figure) return "";
  const double change = contrast.change.value;
  if (contrast.scale == Scale::difference) return readable_difference({.value = change}, metric->units);
  if (size() < 1.1) return fmt::format("{:+.1f}%", 100 * (change - 1));
  return change < 1 ? fmt::format("{:.2g}x", change) : fmt::format("{:.{}f}x", change, change < 10 ? 1 : 0);
}

GuardChanges guard_changes(const Cells& cells, const Lineup& lineup) {
  GuardChanges changes;
  const std::vector<std::string> asked = cells.study_metrics();
  for (const Column& column : cells.table().columns) {
    const bool is_asked = std::ranges::count(asked, column.info.name) > 0;
    if (!has_direction(column.info) || column.numbers.empty()) continue;
    if (is_asked || !column.info.traits.guarded_modes.empty()) add_changes(cells, lineup, column, is_asked, changes);
  }
  for (auto& entry : changes) std::ranges::stable_sort(entry.second, std::greater<>(), &GuardChange::size);
  return changes;
}

}  // namespace farm::analysis
