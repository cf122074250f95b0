#pragma once

#include <map>
#include <string>
#include <vector>

#include "analysis/statistics/question.hpp"

// What a side gains or gives up beside the compared metric, such as a longer longest wait.
namespace farm::analysis {

/// A guard metric on which a side clearly differs from its baseline. It points into its `Cells`.
struct GuardChange {
  const ColumnInfo* metric = nullptr;
  Contrast contrast;
  bool is_loss = false;
  bool has_figure = true;  ///< False against a saturated baseline, whose own figure grows without end.

  /// The larger mean over the smaller.
  double size() const;
  /// "3.3x" or "+12.0 min"; empty without a figure.
  std::string figure() const;
};

using GuardChanges = std::map<const CellRuns*, std::vector<GuardChange>>;

/// For each cell that keeps up, largest first. The guards are the study's metrics and those that guard the cell's mode.
/// A change is clear if it exceeds the metric's margin, and p is below 5% after Holm's correction within that metric.
GuardChanges guard_changes(const Cells& cells, const Lineup& lineup);

}  // namespace farm::analysis
