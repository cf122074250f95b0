#include "analysis/statistics/cells.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "analysis/results/run_record.hpp"

namespace farm::analysis {
namespace {

template <class Values>
const Column& needed_column(const RunTable& table, std::string_view name, Values Column::*values) {
  const Column* column = table.find(name);
  if (column == nullptr || (column->*values).size() != table.rows) {
    throw BadInput(fmt::format("the table of runs has no usable column \"{}\"", name));
  }
  return *column;
}

const Column& column_in_role(const RunTable& table, Role role, std::string_view sort, std::string_view name) {
  std::vector<std::string> known;
  for (const Column& column : table.columns) {
    if (column.info.role != role || (role == Role::metric && column.numbers.size() != table.rows)) continue;
    if (column.info.name == name || (!name.empty() && column.info.key == name)) return column;
    known.push_back(column.info.name);
  }
  if (role == Role::metric) throw UnknownMetric(sort, std::string(name), std::move(known));
  throw UnknownName(sort, std::string(name), std::move(known));
}

}  // namespace

UnknownName::UnknownName(std::string_view sort, std::string unknown, std::vector<std::string> choices)
    : BadInput(fmt::format("unknown {} \"{}\"", sort, unknown)), name(std::move(unknown)), known(std::move(choices)) {}

Cells::Cells(const RunTable& table)
    : table_(&table), replication_(&needed_column(table, "replication", &Column::numbers)) {
  const Column& numbers = needed_column(table, "cell", &Column::numbers);
  const Column& status = needed_column(table, "status", &Column::texts);
  const Column& policy = needed_column(table, "policy", &Column::texts);
  for (const Column& column : table.columns) {
    if (column.info.role == Role::axis && &column != &policy) axes_.push_back(&column);
  }
  const auto options =
      std::stable_partition(axes_.begin(), axes_.end(), [](const Column* axis) { return !shapes_policy(*axis); });
  axes_.insert(options, &policy);

  std::map<double, std::size_t> places;
  for (std::size_t row = 0; row < table.rows; ++row) {
    const auto [place, is_new] = places.try_emplace(numbers.numbers[row], cells_.size());
    if (is_new) cells_.push_back({.first_row = row});
    CellRuns& cell = cells_[place->second];
    if (status.texts[row] == status_ok) {
      cell.finished.push_back(row);
    } else {
      ++cell.failed;
    }
  }
  for (CellRuns& cell : cells_) {
    std::sort(cell.finished.begin(), cell.finished.end(),
              [&](std::size_t a, std::size_t b) { return replication_->numbers[a] < replication_->numbers[b]; });
    cell.saturated = mean(cell, "saturated") == 1;
    cell.near_capacity = mean(cell, "near_capacity") == 1;
    cell.capacity = mean(cell, "capacity");
  }
}

std::string_view Cells::mode() const { return mode(CellRuns{}); }

std::string_view Cells::mode(const CellRuns& cell) const {
  const Column* modes = table_->find("mode");
  return modes == nullptr || modes->texts.empty() ? std::string_view("sample") : modes->texts[cell.first_row];
}

std::vector<std::string> Cells::study_metrics() const {
  std::vector<std::string> names = table_->metrics;
  std::erase_if(names, [&](const std::string& name) { return !has_values(name); });
  if (names.empty()) names.emplace_back(main_metric_of(mode()));
  return names;
}

bool Cells::has_values(std::string_view metric) const {
  const Column* column = table_->find(metric);
  return column != nullptr && column->info.role == Role::metric &&
         std::ranges::any_of(column->numbers, [](double value) { return std::isfinite(value); });
}

ColumnTraits Cells::traits(std::string_view metric) const {
  const Column* column = table_->find(metric);
  return column == nullptr ? ColumnTraits{} : column->info.traits;
}

const Column& Cells::metric(std::string_view name) const {
  return column_in_role(*table_, Role::metric, "metric", name);
}

const Column& Cells::axis(std::string_view name) const {
  return column_in_role(*table_, Role::axis, "swept key", name);
}

std::vector<double> Cells::values(const CellRuns& cell, const Column& metric) const {
  std::vector<double> found;
  found.reserve(cell.finished.size());
  for (const std::size_t row : cell.finished) {
    if (std::isfinite(metric.numbers[row])) found.push_back(metric.numbers[row]);
  }
  return found;
}

double Cells::mean(const CellRuns& cell, std::string_view column) const {
  const Column* found = table_->find(column);
  return found == nullptr || found->numbers.empty() ? no_value : mean_of(values(cell, *found));
}

Pairs Cells::pairs(const CellRuns& cell, const CellRuns& baseline, const Column& metric) const {
  const std::vector<double>& replication = replication_->numbers;
  Pairs found;
  auto other = baseline.finished.begin();
  for (const std::size_t row : cell.finished) {
    while (other != baseline.finished.end() && replication[*other] < replication[row]) ++other;
    if (other == baseline.finished.end()) break;
    if (replication[*other] != replication[row]) continue;
    if (!std::isfinite(metric.numbers[row]) || !std::isfinite(metric.numbers[*other])) continue;
    found.values.push_back(metric.numbers[row]);
    found.baseline.push_back(metric.numbers[*other]);
  }
  return found;
}

double Cells::excess(const CellRuns& cell, const CellRuns& other, std::string_view column) const {
  const Column* found = table_->find(column);
  if (found == nullptr || found->numbers.empty()) return 0;
  const Pairs both = pairs(cell, other, *found);
  return both.values.empty() ? 0 : mean_of(both.values) - mean_of(both.baseline);
}

std::optional<double> Cells::extra_rejections(const CellRuns& cell, const CellRuns& other) const {
  if (mode(cell) == "fill") return 0;
  const double extra = excess(cell, other, "jobs_rejected");
  const auto parts_scenarios = [&](const Column* axis) {
    return !shapes_policy(*axis) && label_of(*axis, cell.first_row) != label_of(*axis, other.first_row);
  };
  if (extra == 0 && mean(cell, "jobs_rejected") > 0 && std::ranges::any_of(axes_, parts_scenarios)) return std::nullopt;
  return extra;
}

bool Cells::cover_same_jobs(const CellRuns& cell, const CellRuns& other, const Column& metric) const {
  const std::optional<double> extra = extra_rejections(cell, other);
  if (&metric == table_->find("jobs_rejected") || extra == 0) return true;
  const double share_kept = mean(cell, common_jobs_column);
  if (metric.info.traits.of_common_jobs && !std::isnan(share_kept)) return true;
  return !extra && !(share_kept < 1);
}

std::string label_of(const Column& axis, std::size_t row) {
  if (!axis.labels.empty()) return axis.labels[row];
  if (axis.numbers.empty()) return axis.texts[row];
  return std::isnan(axis.numbers[row]) ? "" : fmt::format("{:.15g}", axis.numbers[row]);
}

bool shapes_policy(const Column& axis) { return axis.info.name == "policy" || axis.info.key.starts_with("policy."); }

std::string policy_of(const Cells& cells, const CellRuns& cell) {
  std::string text;
  for (const Column* axis : cells.axes()) {
    if (!shapes_policy(*axis)) continue;
    const std::string label = label_of(*axis, cell.first_row);
    if (axis->info.name == "policy") {
      text = label;
    } else if (!label.empty()) {
      text += fmt::format(" {}={}", axis->info.name, label);
    }
  }
  return text;
}

std::string describe(const Cells& cells, const CellRuns& cell) {
  std::vector<std::string> scenario;
  for (const Column* axis : cells.axes()) {
    if (!shapes_policy(*axis)) scenario.push_back(axis->info.name + " " + label_of(*axis, cell.first_row));
  }
  const std::string policy = policy_of(cells, cell);
  return scenario.empty() ? policy : fmt::format("{} at {}", policy, fmt::join(scenario, ", "));
}

std::string_view main_metric_of(std::string_view mode) {
  if (mode == "batch") return "makespan";
  return mode == "fill" ? "gpu_utilization" : "wait_mean";
}

bool is_share(const ColumnInfo& metric) { return metric.units == "share"; }

bool has_direction(const ColumnInfo& metric) { return metric.better == "lower" || metric.better == "higher"; }

}  // namespace farm::analysis
