#include "analysis/groups/group_text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "analysis/statistics/readable.hpp"

namespace farm::analysis {
namespace {

constexpr std::size_t losers_shown = 15;
constexpr std::size_t winners_shown = 5;

double ratio_of_means(const GroupChange& group) {
  return std::isnan(group.loss.value) || group.baseline_mean == 0 ? no_value : group.mean / group.baseline_mean;
}

/// A mean over replications, which in a replay is a whole number.
std::string readable_jobs(double jobs) {
  return jobs < 100 && jobs == std::floor(jobs) ? fmt::format("{:.0f}", jobs) : readable(jobs);
}

std::string group_verdict(const GroupChange& group) {
  if (group.extra_rejected != 0) {
    const double jobs = std::abs(group.extra_rejected);
    return fmt::format("none ({} {} {} rejected)", readable_jobs(jobs), group.extra_rejected > 0 ? "more" : "fewer",
                       jobs == 1 ? "job" : "jobs");
  }
  if (group.obstacle == Obstacle::none) return std::string(name_of(group.verdict));
  return fmt::format("{} ({})", name_of(group.verdict), name_of(group.obstacle));
}

std::vector<std::string> group_row(const GroupChange& group, std::string_view units) {
  return {group.name.empty() ? "(none)" : group.name,
          readable_jobs(group.jobs),
          std::to_string(group.n),
          readable(group.baseline_mean, units),
          readable(group.mean, units),
          readable_difference(group.loss, units),
          readable(ratio_of_means(group)),
          readable_p(group.p_adjusted),
          group_verdict(group)};
}

std::string tally_of(const GroupComparison& comparison, const GroupedSide& side) {
  std::vector<std::string> counts;
  for (const Verdict verdict :
       {Verdict::worse, Verdict::better, Verdict::equivalent, Verdict::undecided, Verdict::none}) {
    const auto count = std::ranges::count(side.groups, verdict, &GroupChange::verdict);
    if (count == 0) continue;
    counts.push_back(fmt::format("{} {}", count, verdict == Verdict::none ? "without a verdict" : name_of(verdict)));
  }
  std::string text = fmt::format("By {}: {}.", comparison.by, fmt::join(counts, ", "));
  if (const Estimate worst = worst_loss(side.groups); !std::isnan(worst.value)) {
    text += fmt::format(" The worst measured change is {}; this interval allows for picking the worst of many.",
                        readable_difference(worst, comparison.overall.metric.units));
  }
  if (side.groups.size() > losers_shown + winners_shown) text += " --format csv lists them all.";
  return text;
}

TextTable group_table(const GroupComparison& comparison, const GroupedSide& side) {
  const Comparison& overall = comparison.overall;
  const std::string& units = overall.metric.units;
  const std::string& baseline = side.scenario->sides[side.scenario->baseline].label;
  std::string scenario;
  for (std::size_t key = 0; key < overall.keys.size(); ++key) {
    scenario += fmt::format("{} {} {}", key == 0 ? " at" : ",", overall.keys[key].name, side.scenario->values[key]);
  }
  TextTable table{.title = fmt::format("{} by {}, the worst hit first: {} against {}{}.", overall.metric.name,
                                       comparison.by, side.side->label, baseline, scenario),
                  .headings = {{comparison.by},
                               {"jobs", true},
                               {"n", true},
                               {baseline, true},
                               {side.side->label, true},
                               {"difference", true},
                               {"ratio", true},
                               {"p", true},
                               {"verdict"}}};
  const std::size_t count = side.groups.size();
  for (std::size_t place = 0; place < count; ++place) {
    if (place < losers_shown || place + winners_shown >= count) {
      table.rows.push_back(group_row(side.groups[place], units));
    } else if (place == losers_shown) {
      table.rows.emplace_back(table.headings.size()).front() =
          fmt::format("({} more)", count - losers_shown - winners_shown);
    }
  }
  const Contrast& all = side.side->contrast;
  table.notes = {fmt::format("All jobs: {} to {}, {}. {}", readable(all.baseline_mean, units),
                             readable(all.mean, units), name_of(side.side->verdict), tally_of(comparison, side))};
  if (&side == &comparison.sides.back()) {
    table.notes.push_back(fmt::format(
        "Each row has its own 95% interval, and p is corrected for {} (Holm). \"Equivalent\" means within {:g}%.",
        counted(comparison.tests, "test"), 100 * overall.margin));
  }
  return table;
}

void add_group_rows(const Cells& cells, const GroupComparison& comparison, const GroupedSide& side, Sheet& sheet) {
  const std::size_t run = side.side->cell->first_row;
  for (const GroupChange& group : side.groups) {
    std::vector<Sheet::Value>& row = sheet.rows.emplace_back();
    for (const Column* axis : cells.axes()) {
      row.push_back(axis->numbers.empty() ? Sheet::Value(axis->texts[run]) : Sheet::Value(axis->numbers[run]));
    }
    row.insert(row.end(),
               {side.scenario->sides[side.scenario->baseline].label, comparison.overall.metric.name, group.name,
                group.jobs, group.n, group.mean, group.baseline_mean, group.loss.value, group.loss.low, group.loss.high,
                ratio_of_means(group), group.p_adjusted, std::string(name_of(group.verdict)),
                std::string(name_of(group.obstacle)), group.extra_rejected});
  }
}

Sheet group_sheet(const Cells& cells, const std::vector<GroupComparison>& comparisons) {
  Sheet sheet{.names = {"baseline", "metric", comparisons.front().by, "jobs", "n", "mean", "baseline_mean",
                        "difference", "ci_low", "ci_high", "ratio_of_means", "p_adjusted", "verdict", "reason",
                        "extra_rejected"}};
  for (std::size_t axis = 0; axis < cells.axes().size(); ++axis) sheet.insert_key(axis, cells.axes()[axis]->info);
  for (const GroupComparison& comparison : comparisons) {
    for (const GroupedSide& side : comparison.sides) add_group_rows(cells, comparison, side, sheet);
  }
  return sheet;
}

}  // namespace

std::string to_text(const Cells& cells, const std::vector<GroupComparison>& comparisons,
                    const std::vector<Finding>& findings, Format format) {
  if (is_for_programs(format)) {
    Sheet sheet = group_sheet(cells, comparisons);
    for (const Finding& finding : findings) sheet.notes.push_back(finding.fact);
    return to_text(sheet, format);
  }
  std::string text;
  for (const GroupComparison& comparison : comparisons) {
    for (const GroupedSide& side : comparison.sides) {
      if (!text.empty()) text += '\n';
      text +=
          to_text(group_table(comparison, side), format == Format::table ? std::vector<Finding>() : findings, format);
    }
  }
  return format == Format::table ? text + to_terminal(findings) : text;
}

}  // namespace farm::analysis
