#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/results/run_table.hpp"
#include "analysis/statistics/paired.hpp"

namespace farm::analysis {

/// A name that the table does not have, with those that it has.
class UnknownName : public BadInput {
 public:
  UnknownName(std::string_view sort, std::string unknown, std::vector<std::string> choices);

  std::string name;
  std::vector<std::string> known;
};

class UnknownMetric : public UnknownName {
 public:
  using UnknownName::UnknownName;
};

/// A column that no file holds: the share of a run's jobs that all sides of its scenario ran, where the run has been
/// measured again on those.
inline constexpr std::string_view common_jobs_column = "common_jobs";

/// The runs of one combination of swept values.
struct CellRuns {
  std::size_t first_row = 0;          ///< Any of its runs, for the swept values.
  std::vector<std::size_t> finished;  ///< Rows, by rising replication.
  int failed = 0;

  double capacity = no_value;  ///< The highest load that its policy can carry, where a probe measured it.

  bool saturated = false;      ///< Its load is above that figure's interval.
  bool near_capacity = false;  ///< Its load is inside the interval.
};

/// A table of runs, grouped by cell. The table must outlive it.
class Cells {
 public:
  /// Throws BadInput if the table lacks a column that every results file has.
  explicit Cells(const RunTable& table);

  const RunTable& table() const { return *table_; }
  /// In plan order.
  const std::vector<CellRuns>& all() const { return cells_; }
  /// The swept keys, then `policy`, then its swept options.
  const std::vector<const Column*>& axes() const { return axes_; }
  /// The first run's: "sample", "replay", "batch" or "fill".
  std::string_view mode() const;
  std::string_view mode(const CellRuns& cell) const;
  /// Those of the spec's metrics that some run has, or else the mode's. The first is the main one.
  std::vector<std::string> study_metrics() const;
  std::string main_metric() const { return study_metrics().front(); }
  /// Whether there is such a metric, and some run has a value for it.
  bool has_values(std::string_view metric) const;
  /// The defaults for a column that the table lacks.
  ColumnTraits traits(std::string_view metric) const;

  /// Throws UnknownName.
  const Column& metric(std::string_view name) const;
  /// By its column's name or its dotted key. Throws UnknownName.
  const Column& axis(std::string_view name) const;

  /// The metric in each finished run that has it.
  std::vector<double> values(const CellRuns& cell, const Column& metric) const;
  /// The mean of a column that the table may lack.
  double mean(const CellRuns& cell, std::string_view column) const;
  /// The metric in the replications that both cells finished and have it in.
  Pairs pairs(const CellRuns& cell, const CellRuns& baseline, const Column& metric) const;
  /// How much higher the mean of a column is in `cell`, over their pairs; 0 if there are none, or no such column.
  double excess(const CellRuns& cell, const CellRuns& other, std::string_view column) const;
  /// How many more jobs a cell rejected than another. A fill's rejections do not count. Nothing if they reject
  /// equally many in different scenarios: only a replay can tell whether those are the same jobs.
  std::optional<double> extra_rejections(const CellRuns& cell, const CellRuns& other) const;
  /// False if rejections make the metric speak of other jobs in one cell than in the other.
  bool cover_same_jobs(const CellRuns& cell, const CellRuns& other, const Column& metric) const;

 private:
  const RunTable* table_;
  const Column* replication_;
  std::vector<const Column*> axes_;
  std::vector<CellRuns> cells_;
};

/// A swept value as a spec would give it, or its shorter name; empty for an option that the run's policy lacks.
std::string label_of(const Column& axis, std::size_t row);
/// Whether the axis is `policy` or one of its options.
bool shapes_policy(const Column& axis);
/// The policy as written, with any swept options: "fgd popularity=0.9".
std::string policy_of(const Cells& cells, const CellRuns& cell);
/// With every swept value: "fifo at load 0.9, mix mostly-training".
std::string describe(const Cells& cells, const CellRuns& cell);

/// What tells policies apart in a mode.
std::string_view main_metric_of(std::string_view mode);
bool is_share(const ColumnInfo& metric);
bool has_direction(const ColumnInfo& metric);

}  // namespace farm::analysis
