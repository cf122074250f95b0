#include "analysis/text/comparison_table.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <utility>

#include "analysis/statistics/readable.hpp"

namespace farm::analysis {
namespace {

/// Which sorts of figure a comparison holds, so that its table has no empty column and no needless note.
struct Contents {
  bool ratios = false;
  bool differences = false;
  bool best = false;
};

Contents contents_of(const Comparison& comparison) {
  Contents contents;
  for (const ComparedScenario& scenario : comparison.scenarios) {
    for (const Side& side : scenario.sides) {
      contents.best = contents.best || side.could_be_best;
      if (std::isnan(side.contrast.change.value)) continue;
      (side.contrast.scale == Scale::ratio ? contents.ratios : contents.differences) = true;
    }
  }
  return contents;
}

std::string change_text(const Side& side, const ColumnInfo& metric) {
  const Estimate& change = side.contrast.change;
  if (std::isnan(change.value)) return "";
  return side.contrast.scale == Scale::ratio ? readable(change, "") : readable_difference(change, metric.units);
}

std::string bare_verdict(const Side& side) {
  std::string verdict = fmt::format("{}{}", name_of(side.verdict), side.cell->near_capacity ? ", near capacity" : "");
  if (side.obstacle == Obstacle::none) return verdict;
  return fmt::format("{} ({})", verdict, name_of(side.obstacle));
}

/// "better, but worse on wait_max (3.3x)".
std::string verdict_text(const Side& side, std::size_t most_caveats, std::string_view before_figure = "") {
  std::string text = bare_verdict(side);
  const std::vector<GuardChange>& caveats = side.caveats();
  for (std::size_t place = 0; place < std::min(caveats.size(), most_caveats); ++place) {
    const GuardChange& change = caveats[place];
    text += place > 0 ? ", " : change.is_loss ? ", but worse on " : ", but better on ";
    text += change.metric->name + (change.has_figure ? fmt::format(" ({}{})", before_figure, change.figure()) : "");
  }
  return caveats.size() > most_caveats ? fmt::format("{} and {} more", text, caveats.size() - most_caveats) : text;
}

std::string mean_text(const Side& side, const Comparison& comparison, bool with_interval) {
  if (side.verdict == Verdict::saturated && std::isnan(side.mean.value)) return capacity_text(*side.cell);
  return readable(with_interval ? side.mean : Estimate{side.mean.value}, comparison.metric.units);
}

std::string title_of(const Comparison& comparison) {
  const ColumnInfo& metric = comparison.metric;
  return fmt::format("{}{} by {}{}.", metric.name, has_direction(metric) ? " (" + metric.better + " is better)" : "",
                     comparison.along.name,
                     comparison.compares() ? ", against " + comparison.baseline + " and paired by replication" : "");
}

std::string method_note(const Comparison& comparison, const Contents& contents) {
  std::vector<std::string> sentences;
  if (contents.ratios)
    sentences.emplace_back(
        "A ratio is the geometric mean, over replications, of the row's value divided by the baseline's.");
  if (contents.differences) {
    sentences.emplace_back(is_share(comparison.metric)
                               ? "Differences are in percentage points (pp)."
                               : "Where some run has a value of zero, a difference is given instead of a ratio.");
  }
  if (comparison.tests > 0) {
    sentences.push_back(
        fmt::format("Brackets are 95% intervals, and p is corrected for {} (Holm). \"Equivalent\" means within {:g}% "
                    "of the baseline.",
                    counted(comparison.tests, "test"), 100 * comparison.margin));
  }
  if (contents.best) sentences.emplace_back("A star marks each row that could be the best.");
  if (comparison.pairing_gain > 1e6) {
    sentences.emplace_back("Comparing replications in pairs removed all of the variance.");
  } else if (!std::isnan(comparison.pairing_gain)) {
    sentences.push_back(fmt::format("Comparing replications in pairs divided the variance by {} (median).",
                                    readable(comparison.pairing_gain)));
  }
  return fmt::format("{}", fmt::join(sentences, " "));
}

/// A saturated cell's capacity stands in place of what grows without end.
std::string cell_mean_text(const Cells& cells, const CellRuns& cell, const Column& metric, bool with_interval) {
  if (cell.saturated && metric.info.traits.grows_with_backlog) return capacity_text(cell);
  const std::vector<double> values = cells.values(cell, metric);
  return readable(with_interval ? mean_with_interval(values, is_share(metric.info)) : Estimate{mean_of(values)},
                  metric.info.units);
}

std::string runs_text(const CellRuns& cell) {
  const std::size_t finished = cell.finished.size();
  return cell.failed == 0 ? std::to_string(finished) : fmt::format("{} of {}", finished, finished + cell.failed);
}

const char* change_heading(const Contents& contents) {
  return !contents.differences ? "ratio" : contents.ratios ? "ratio or difference" : "difference";
}

using Sides = std::vector<const Side*>;

/// From the least to the greatest of the figures that exist.
template <class Figure, class Show>
std::string range_text(Sides sides, Figure figure, Show show) {
  std::erase_if(sides, [&](const Side* side) { return std::isnan(figure(side)); });
  if (sides.empty()) return "";
  const auto [least, most] = std::ranges::minmax(sides, {}, figure);
  const std::string low = show(figure(least));
  const std::string high = show(figure(most));
  return low == high ? low : low + " to " + high;
}

/// Ratios and differences cannot share a range, so a mixture gives its ratios.
std::string range_of_changes(Sides sides, const ColumnInfo& metric) {
  const auto change = [](const Side* side) { return side->contrast.change.value; };
  const auto has_ratio = [&](const Side* side) {
    return side->contrast.scale == Scale::ratio && !std::isnan(change(side));
  };
  if (std::ranges::none_of(sides, has_ratio)) {
    return range_text(sides, change, [&](double value) { return readable_difference({.value = value}, metric.units); });
  }
  const std::size_t all = sides.size();
  std::erase_if(sides, std::not_fn(has_ratio));
  return range_text(sides, change, [](double value) { return readable(value); }) +
         (sides.size() < all ? fmt::format(" in {}", sides.size()) : "");
}

/// The verdict that the sides share, with the largest change in each guard metric that speaks against it.
std::string shared_verdict(const Sides& sides, std::size_t most_caveats) {
  std::vector<GuardChange> all;
  for (const Side* side : sides) all.insert(all.end(), side->caveats().begin(), side->caveats().end());
  std::ranges::stable_sort(all, std::greater<>(), &GuardChange::size);
  std::vector<GuardChange> largest;
  for (const GuardChange& change : all) {
    if (std::ranges::count(largest, change.metric, &GuardChange::metric) == 0) largest.push_back(change);
  }
  Side shared = *sides.front();
  shared.losses = shared.gains = largest;
  return verdict_text(shared, most_caveats, sides.size() > 1 ? "up to " : "");
}

}  // namespace

std::string capacity_text(const CellRuns& cell) {
  return std::isnan(cell.capacity) ? "-" : fmt::format("capacity {:.2f}", cell.capacity);
}

TextTable table_of(const Comparison& comparison) {
  const Contents contents = contents_of(comparison);
  const bool compares = comparison.compares();
  TextTable table{.title = title_of(comparison), .group_columns = comparison.keys.size()};
  for (const ColumnInfo& key : comparison.keys) table.headings.push_back({key.name});
  table.headings.insert(table.headings.end(), {{comparison.along.name},
                                               {"n", true},
                                               {"mean", true},
                                               {change_heading(contents), true},
                                               {"ratio of means", true},
                                               {"p", true},
                                               {"verdict"}});
  for (const ComparedScenario& scenario : comparison.scenarios) {
    for (const Side& side : scenario.sides) {
      const Contrast& contrast = side.contrast;
      const bool has_ratio = contrast.n > 1 && !std::isnan(contrast.ratio_of_means());
      std::vector<std::string>& row = table.rows.emplace_back(scenario.values);
      row.insert(row.end(),
                 {side.label + (side.could_be_best ? " *" : ""), std::to_string(contrast.n),
                  mean_text(side, comparison, !compares), change_text(side, comparison.metric),
                  has_ratio ? readable(contrast.ratio_of_means()) : "", readable_p(side.p_adjusted),
                  compares || side.verdict == Verdict::saturated ? verdict_text(side, side.caveats().size()) : ""});
    }
  }
  table.drop_empty_columns();
  if (std::string note = method_note(comparison, contents); !note.empty()) table.notes.push_back(std::move(note));
  return table;
}

TextTable brief_table_of(const Cells& cells, const Comparison& comparison, const std::vector<const Column*>& others,
                         std::size_t most_caveats) {
  const Contents contents = contents_of(comparison);
  const bool compares = comparison.compares();
  const bool shows_runs = std::ranges::any_of(cells.all(), [&](const CellRuns& cell) {
    return cell.failed > 0 || cell.finished.size() != cells.all().front().finished.size();
  });
  TextTable table{.title = title_of(comparison), .group_columns = comparison.keys.size()};
  for (const ColumnInfo& key : comparison.keys) table.headings.push_back({key.name});
  table.headings.insert(
      table.headings.end(),
      {{comparison.along.name}, {"runs", true}, {comparison.metric.name, true}, {change_heading(contents), true}});
  for (const Column* metric : others) table.headings.push_back({metric->info.name, true});
  table.headings.push_back({"verdict"});
  for (const ComparedScenario& scenario : comparison.scenarios) {
    for (const Side& side : scenario.sides) {
      std::vector<std::string>& row = table.rows.emplace_back(scenario.values);
      row.insert(row.end(), {side.label + (side.could_be_best ? " *" : ""), shows_runs ? runs_text(*side.cell) : "",
                             mean_text(side, comparison, true), change_text(side, comparison.metric)});
      for (const Column* metric : others) row.push_back(cell_mean_text(cells, *side.cell, *metric, !compares));
      row.push_back(compares || side.verdict == Verdict::saturated ? verdict_text(side, most_caveats) : "");
    }
  }
  table.drop_empty_columns();
  if (comparison.tests > 0) {
    table.notes.push_back(fmt::format("\"Equivalent\" means within {:g}%.{} farm compare gives the p-values.",
                                      100 * comparison.margin,
                                      contents.best ? " A star marks each row that could be the best." : ""));
  }
  return table;
}

TextTable digest_of(const Cells& cells, const Comparison& comparison, const std::vector<const Column*>& others,
                    std::size_t most_caveats) {
  std::map<std::string, std::size_t> places;
  std::map<std::pair<std::size_t, std::string>, Sides> groups;
  for (const ComparedScenario& scenario : comparison.scenarios) {
    for (const Side& side : scenario.sides) {
      groups[{places.try_emplace(side.label, places.size()).first->second, bare_verdict(side)}].push_back(&side);
    }
  }
  TextTable table{.title = title_of(comparison), .group_columns = 1};
  table.headings = {{comparison.along.name},
                    {"scenarios", true},
                    {comparison.metric.name, true},
                    {change_heading(contents_of(comparison)), true}};
  for (const Column* metric : others) table.headings.push_back({metric->info.name, true});
  table.headings.push_back({"verdict"});
  const auto in_units_of = [](const ColumnInfo& metric) {
    return [&metric](double value) { return readable(value, metric.units); };
  };
  for (const auto& [key, sides] : groups) {
    const auto mean = [](const Side* side) { return side->mean.value; };
    std::vector<std::string> row{sides.front()->label, std::to_string(sides.size()),
                                 range_text(sides, mean, in_units_of(comparison.metric)),
                                 range_of_changes(sides, comparison.metric)};
    for (const Column* metric : others) {
      const auto other_mean = [&](const Side* side) {
        const bool is_withheld = side->cell->saturated && metric->info.traits.grows_with_backlog;
        return is_withheld ? no_value : mean_of(cells.values(*side->cell, *metric));
      };
      row.push_back(range_text(sides, other_mean, in_units_of(metric->info)));
    }
    row.push_back(shared_verdict(sides, most_caveats));
    table.rows.push_back(std::move(row));
  }
  table.drop_empty_columns();
  table.notes.push_back(
      fmt::format("Ranges run from the lowest to the highest of the {}. farm compare shows each, with its interval.",
                  counted(std::ssize(comparison.scenarios), "scenario")));
  return table;
}

}  // namespace farm::analysis
