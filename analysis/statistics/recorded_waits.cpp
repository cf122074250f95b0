#include "analysis/statistics/recorded_waits.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "analysis/statistics/readable.hpp"

namespace farm::analysis {

std::optional<Finding> against_recorded_waits(const Cells& cells, const CellList& chosen) {
  const auto recorded = [&](const CellRuns* cell) { return cells.mean(*cell, "recorded_wait_mean"); };
  const auto simulated = [&](const CellRuns* cell) { return cells.mean(*cell, "wait_mean"); };
  // Logs count whole seconds, so shorter waits are as good as none.
  const auto factor = [&](const CellRuns* cell) {
    const double ratio = std::max(simulated(cell), 1.0) / std::max(recorded(cell), 1.0);
    return std::max(ratio, 1 / ratio);
  };
  const CellRuns* nearest = nullptr;
  std::size_t compared = 0;
  for (const CellRuns* cell : chosen) {
    if (std::isnan(recorded(cell))) continue;
    ++compared;
    if (nearest == nullptr || factor(cell) < factor(nearest)) nearest = cell;
  }
  if (nearest == nullptr) return std::nullopt;
  std::string text = fmt::format("The trace's recorded mean wait is {}; the {}simulated one is {} ({}).",
                                 readable(recorded(nearest), "s"), compared > 1 ? "nearest " : "",
                                 readable(simulated(nearest), "s"), describe(cells, *nearest));
  if (factor(nearest) > 2) {
    text +=
        " They differ more than twofold, so this model does not reproduce the real cluster: its nodes or policy "
        "may differ, or it has quotas, reservations or outages that the spec lacks.";
  }
  return Finding{Finding::Kind::recorded_waits, text};
}

}  // namespace farm::analysis
