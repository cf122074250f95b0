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
  CellList compared = chosen;
  std::erase_if(compared, [&](const CellRuns* cell) { return std::isnan(recorded(cell)); });
  if (compared.empty()) return std::nullopt;
  // The first cell is the cluster as it is, in a what-if study. That a variant comes nearer says nothing of the model.
  const CellRuns* first = compared.front();
  const CellRuns* nearest = std::ranges::min(compared, {}, factor);
  std::string text =
      fmt::format("The trace's recorded mean wait is {}; the simulated one is {} ({}).", readable(recorded(first), "s"),
                  readable(simulated(first), "s"), describe(cells, *first));
  if (factor(first) > 2 && nearest != first) {
    text += fmt::format(" The nearest is {} against {} ({}).", readable(simulated(nearest), "s"),
                        readable(recorded(nearest), "s"), describe(cells, *nearest));
  }
  if (factor(nearest) > 2) {
    text +=
        " They differ more than twofold, so this model does not reproduce the real cluster: its nodes or policy "
        "may differ, or it has quotas, reservations or outages that the spec lacks.";
  }
  return Finding{Finding::Kind::recorded_waits, text};
}

}  // namespace farm::analysis
