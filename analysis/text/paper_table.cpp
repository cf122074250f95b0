#include "analysis/text/paper_table.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <iterator>

#include "analysis/statistics/readable.hpp"
#include "analysis/text/captions.hpp"
#include "analysis/text/comparison_table.hpp"
#include "analysis/text/metric_words.hpp"

namespace farm::analysis {
namespace {

/// The place of a text in a list, at whose end it is put if it is new.
std::size_t place_among(std::vector<std::string>& texts, const std::string& text) {
  const auto place = static_cast<std::size_t>(std::ranges::find(texts, text) - texts.begin());
  if (place == texts.size()) texts.push_back(text);
  return place;
}

/// The lettered notes of a table. Entries with the same remark share a letter.
class Footnotes {
 public:
  /// The letters of all that a reader of this side's figure must know.
  std::string marks_of(const Side& side, const std::string& baseline) {
    std::vector<std::size_t> places;
    const auto remark = [&](const std::string& text) { places.push_back(place_among(remarks_, text)); };
    if (side.cell->saturated && !std::isnan(side.mean.value)) remark("Saturated: it cannot carry this load");
    if (side.cell->near_capacity) remark("Near capacity: its waits may grow with longer runs");
    if (side.verdict == Verdict::none && side.obstacle != Obstacle::none &&
        side.obstacle != Obstacle::one_replication) {
      remark(fmt::format("Not comparable with {} ({})", baseline, name_of(side.obstacle)));
    }
    for (const GuardChange& loss : side.losses) {
      remark(fmt::format("Worse than {} on {}", baseline, in_words(*loss.metric)));
      if (loss.has_figure) losses_.push_back({places.back(), &side, &loss});
    }
    std::ranges::sort(places);
    std::vector<std::string> letters;
    std::ranges::transform(places, std::back_inserter(letters), letter_at);
    return fmt::to_string(fmt::join(letters, ","));
  }

  /// "(a) Worse than fifo on longest wait: sjf (up to 3.3x), easy (1.2x)."
  std::vector<std::string> texts() const {
    std::vector<std::string> notes;
    notes.reserve(remarks_.size());
    for (std::size_t place = 0; place < remarks_.size(); ++place) {
      const std::vector<std::string> amounts = largest_losses(place);
      notes.push_back(fmt::format("({}) {}{}{}.", letter_at(place), remarks_[place], amounts.empty() ? "" : ": ",
                                  fmt::join(amounts, ", ")));
    }
    return notes;
  }

 private:
  struct Loss {
    std::size_t remark;
    const Side* side;
    const GuardChange* change;
  };

  /// After z come aa, bb and so on.
  static std::string letter_at(std::size_t place) {
    std::string letters(1 + place / 26, static_cast<char>('a' + place % 26));
    return letters;
  }

  /// One for each side that has the remark.
  std::vector<std::string> largest_losses(std::size_t remark) const {
    std::vector<std::string> labels;
    std::vector<std::vector<const GuardChange*>> changes(losses_.size());
    for (const Loss& loss : losses_) {
      if (loss.remark == remark) changes[place_among(labels, loss.side->label)].push_back(loss.change);
    }
    for (std::size_t side = 0; side < labels.size(); ++side) {
      const GuardChange* largest = std::ranges::max(changes[side], {}, &GuardChange::size);
      labels[side] += fmt::format(" ({}{})", changes[side].size() > 1 ? "up to " : "", largest->figure());
    }
    return labels;
  }

  std::vector<std::string> remarks_;
  std::vector<Loss> losses_;
};

/// Without intervals nothing is tested, so the best is the best mean of those that keep up and lose no more jobs.
bool has_best_untested_mean(const Cells& cells, const Comparison& comparison, const ComparedScenario& scenario,
                            const Side& side) {
  const auto is_tested = [](const Side& any) { return !std::isnan(any.mean.low); };
  if (!has_direction(comparison.metric) || scenario.sides.size() < 2) return false;
  if (std::ranges::any_of(scenario.sides, is_tested)) return false;
  const Column& metric = cells.metric(comparison.metric.name);
  const auto competes = [&](const Side& one) {
    const CellRuns& cell = *one.cell;
    return !cell.saturated && std::ranges::none_of(scenario.sides, [&](const Side& other) {
      return cells.excess(cell, *other.cell, "jobs_killed") > tolerated_kills * cells.mean(cell, "jobs") ||
             (!cells.cover_same_jobs(cell, *other.cell, metric) && cells.extra_rejections(cell, *other.cell) > 0);
    });
  };
  const Side* best = best_side(comparison, scenario, competes);
  return best != nullptr && side.mean.value == best->mean.value && competes(side);
}

PaperTable::Entry entry_of(const Side& side, double unit_size) {
  const Estimate& mean = side.mean;
  if (side.cell->saturated && std::isnan(mean.value)) {
    return {.figure = "saturated",
            .detail = std::isnan(side.cell->capacity) ? "" : "(" + capacity_text(*side.cell) + ")"};
  }
  const std::string text = readable(Estimate{mean.value / unit_size, mean.low / unit_size, mean.high / unit_size}, "");
  const std::size_t space = text.find(' ');
  return {.figure = text.substr(0, space), .detail = space == std::string::npos ? "" : text.substr(space + 1)};
}

/// What the figures are, and what bold means.
std::string reading_note(const Comparison& comparison, bool has_best) {
  std::vector<int> counts;
  for (const ComparedScenario& scenario : comparison.scenarios) {
    for (const Side& side : scenario.sides) {
      if (!std::isnan(side.mean.value)) counts.push_back(side.contrast.n);
    }
  }
  if (counts.empty()) return "No cell has a figure.";
  const auto [fewest, most] = std::ranges::minmax(counts);
  if (most < 2) return has_best ? "Bold marks the best figure of each column, which is not tested." : "No intervals.";
  return fmt::format("Means of {}{}, with 95% intervals.{}", fewest < most ? fmt::format("{} to ", fewest) : "",
                     counted(most, "replication"),
                     has_best ? " Bold marks each that could be the best of its column, by paired tests." : "");
}

/// In words, with the unit that its values leave unsaid. Durations carry their own.
std::string key_heading(const Cells& cells, const ColumnInfo& key) {
  const Column& axis = cells.axis(key.name);
  const Sheet::Caption caption = caption_of(axis);
  const bool is_plain = !axis.labels.empty() || is_share(key) || caption.words.find(caption.unit) != std::string::npos;
  return is_plain ? caption.words : fmt::format("{} ({})", caption.words, caption.unit);
}

/// Gives the table the keys that vary, and its title those that do not.
void add_keys(const Cells& cells, const Comparison& comparison, PaperTable& table) {
  for (std::size_t key = 0; key < comparison.keys.size(); ++key) {
    const std::string words = key_heading(cells, comparison.keys[key]);
    const std::string& first = comparison.scenarios.front().values[key];
    if (std::ranges::all_of(comparison.scenarios, [&](const auto& any) { return any.values[key] == first; })) {
      if (!first.empty()) table.title += fmt::format(", {} {}", words, first);
      continue;
    }
    table.keys.push_back(words);
    for (std::size_t place = 0; place < table.scenarios.size(); ++place) {
      table.scenarios[place].values.push_back(comparison.scenarios[place].values[key]);
    }
  }
}

}  // namespace

PaperTable paper_table_of(const Cells& cells, const Comparison& comparison) {
  const Sheet::Caption caption = caption_of(comparison);
  PaperTable table{.along = key_heading(cells, comparison.along)};
  for (const ComparedScenario& scenario : comparison.scenarios) {
    for (const Side& side : scenario.sides) place_among(table.sides, side.label);
  }
  Footnotes footnotes;
  bool has_best = false;
  for (const ComparedScenario& scenario : comparison.scenarios) {
    std::vector<PaperTable::Entry>& entries = table.scenarios.emplace_back().entries;
    entries.resize(table.sides.size());
    for (const Side& side : scenario.sides) {
      PaperTable::Entry& entry = entries[place_among(table.sides, side.label)] = entry_of(side, caption.unit_size);
      entry.marks = footnotes.marks_of(side, scenario.sides[scenario.baseline].label);
      entry.is_best = side.could_be_best || has_best_untested_mean(cells, comparison, scenario, side);
      has_best = has_best || entry.is_best;
    }
  }
  table.title =
      fmt::format("{}{} by {}", caption.words, caption.unit.empty() ? "" : " (" + caption.unit + ")", table.along);
  const bool is_users_own_name = comparison.metric.traits.words == comparison.metric.name;
  if (char& first = table.title.front(); first >= 'a' && first <= 'z' && !is_users_own_name) {
    first = static_cast<char>(first - 'a' + 'A');
  }
  add_keys(cells, comparison, table);
  table.title += has_direction(comparison.metric) ? "; " + comparison.metric.better + " is better." : ".";
  table.notes = footnotes.texts();
  table.notes.insert(table.notes.begin(), reading_note(comparison, has_best));
  for (const Finding& finding : comparison.findings) table.notes.push_back(finding.fact);
  return table;
}

}  // namespace farm::analysis
