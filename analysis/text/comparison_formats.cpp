#include "analysis/text/comparison_formats.hpp"

#include <array>

#include "analysis/text/captions.hpp"
#include "analysis/text/comparison_table.hpp"
#include "analysis/text/paper_table.hpp"

namespace farm::analysis {
namespace {

/// A side in its place.
struct Compared {
  const Comparison& comparison;
  const ComparedScenario& scenario;
  const Side& side;
  const Contrast& contrast = side.contrast;
};

struct SheetColumn {
  const char* name;
  Sheet::Value (*of)(const Compared&);
};

using SheetValue = Sheet::Value;

std::string metrics_of(const std::vector<GuardChange>& changes) {
  std::string names;
  for (const GuardChange& change : changes) names += (names.empty() ? "" : " ") + change.metric->name;
  return names;
}

constexpr std::array<SheetColumn, 24> comparison_columns{{
    {"baseline", [](const Compared& row) -> SheetValue { return row.scenario.sides[row.scenario.baseline].label; }},
    {"metric", [](const Compared& row) -> SheetValue { return row.comparison.metric.name; }},
    {"n", [](const Compared& row) -> SheetValue { return row.contrast.n; }},
    {"mean", [](const Compared& row) -> SheetValue { return row.side.mean.value; }},
    {"baseline_mean", [](const Compared& row) -> SheetValue { return row.contrast.baseline_mean; }},
    {"scale", [](const Compared& row) -> SheetValue { return std::string(name_of(row.contrast.scale)); }},
    {"ratio",
     [](const Compared& row) -> SheetValue {
       return row.contrast.scale == Scale::ratio ? row.contrast.change.value : no_value;
     }},
    {"difference", [](const Compared& row) -> SheetValue { return row.contrast.difference(); }},
    {"ci_low", [](const Compared& row) -> SheetValue { return row.contrast.change.low; }},
    {"ci_high", [](const Compared& row) -> SheetValue { return row.contrast.change.high; }},
    {"p_adjusted", [](const Compared& row) -> SheetValue { return row.side.p_adjusted; }},
    {"verdict", [](const Compared& row) -> SheetValue { return std::string(name_of(row.side.verdict)); }},
    {"reason", [](const Compared& row) -> SheetValue { return std::string(name_of(row.side.obstacle)); }},
    {"could_be_best", [](const Compared& row) -> SheetValue { return row.side.could_be_best; }},
    {"ratio_of_means", [](const Compared& row) -> SheetValue { return row.contrast.ratio_of_means(); }},
    {"too_short", [](const Compared& row) -> SheetValue { return row.side.too_short; }},
    {"mean_low", [](const Compared& row) -> SheetValue { return row.side.mean.low; }},
    {"mean_high", [](const Compared& row) -> SheetValue { return row.side.mean.high; }},
    {"capacity", [](const Compared& row) -> SheetValue { return row.side.cell->capacity; }},
    {"near_capacity", [](const Compared& row) -> SheetValue { return row.side.cell->near_capacity; }},
    {"pairing_gain", [](const Compared& row) -> SheetValue { return row.contrast.pairing_gain; }},
    {"worse_on", [](const Compared& row) -> SheetValue { return metrics_of(row.side.losses); }},
    {"better_on", [](const Compared& row) -> SheetValue { return metrics_of(row.side.gains); }},
    {"saturated", [](const Compared& row) -> SheetValue { return row.side.cell->saturated; }},
}};

std::vector<Sheet::Value> sheet_row(const Cells& cells, const Compared& compared) {
  std::vector<Sheet::Value> row;
  row.reserve(cells.axes().size() + comparison_columns.size());
  const std::size_t run = compared.side.cell->first_row;
  for (const Column* axis : cells.axes()) {
    row.push_back(axis->numbers.empty() ? SheetValue(axis->texts[run]) : SheetValue(axis->numbers[run]));
  }
  for (const SheetColumn& column : comparison_columns) row.push_back(column.of(compared));
  return row;
}

Sheet sheet_of(const Cells& cells, const std::vector<Comparison>& comparisons) {
  Sheet sheet;
  for (const SheetColumn& column : comparison_columns) sheet.names.emplace_back(column.name);
  for (std::size_t axis = 0; axis < cells.axes().size(); ++axis) sheet.insert_key(axis, cells.axes()[axis]->info);
  for (const Column* axis : cells.axes()) sheet.captions[axis->info.name] = caption_of(*axis);
  for (const Comparison& comparison : comparisons) {
    sheet.along = comparison.along.name;
    sheet.captions[comparison.metric.name] = caption_of(comparison);
    for (const ComparedScenario& scenario : comparison.scenarios) {
      for (const Side& side : scenario.sides) sheet.rows.push_back(sheet_row(cells, {comparison, scenario, side}));
    }
    for (const Finding& finding : comparison.findings) sheet.notes.push_back(finding.fact);
  }
  return sheet;
}

}  // namespace

std::string to_text(const Cells& cells, const std::vector<Comparison>& comparisons, Format format) {
  if (is_for_programs(format)) return to_text(sheet_of(cells, comparisons), format);
  std::string text;
  for (const Comparison& comparison : comparisons) {
    if (!text.empty()) text += '\n';
    text += format == Format::table ? to_terminal(table_of(comparison))
                                    : to_text(paper_table_of(cells, comparison), format);
  }
  // A terminal says once, at the end, what holds for several metrics. A paper's tables each stand alone.
  return format == Format::table ? text + to_terminal(all_findings(comparisons)) : text;
}

}  // namespace farm::analysis
