#include "analysis/report/study_results.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>

namespace farm::analysis {
namespace {

/// Those that apply to some run, the most wanted first.
std::vector<std::string> metrics_to_compare(const Cells& cells, const Question& question) {
  std::vector<std::string> wanted;
  wanted.reserve(question.metrics.size());
  for (const std::string& name : question.metrics) wanted.push_back(cells.metric(name).info.name);
  for (const std::string& name : cells.study_metrics()) wanted.push_back(name);
  wanted.insert(wanted.end(), {"wait_p95", "gpu_utilization", "stranded_mean"});
  for (const Column& column : cells.table().columns) wanted.push_back(column.info.name);
  std::vector<std::string> names;
  for (const std::string& name : wanted) {
    const bool applies = cells.has_values(name);
    if (!applies && std::ranges::count(question.metrics, name) > 0) {
      throw BadInput(name + " does not apply to any of these runs");
    }
    if (applies && std::ranges::count(names, name) == 0) names.push_back(name);
  }
  return names;
}

/// As swept, or else as measured.
double load_of(const Cells& cells, const CellRuns& cell) {
  for (const Column* axis : cells.axes()) {
    const bool is_load = axis->info.key == "workload.load" || axis->info.key == "workload.rate";
    if (is_load && !axis->numbers.empty()) return axis->numbers[cell.first_row];
  }
  return cells.mean(cell, "offered_load");
}

}  // namespace

std::string key_worth_comparing(const Cells& cells) {
  const Lineup usual = line_up(cells, {});
  if (usual.groups.size() < cells.all().size()) return "";
  // Names are choices more often than numbers are, and the cluster and its faults are more often given than chosen.
  const auto rank = [](const Column& key) {
    return std::pair(key.numbers.empty(),
                     !key.info.key.starts_with("cluster.") && !key.info.key.starts_with("failures."));
  };
  constexpr std::size_t most_numbers = 24;
  const Column* chosen = nullptr;
  for (const Column* key : usual.keys) {
    const ColumnInfo& info = key->info;
    const bool changes_jobs =
        info.key.starts_with("workload.") || info.key.starts_with("sources.") || info.key == "seed";
    if (changes_jobs || (chosen != nullptr && rank(*key) < rank(*chosen))) continue;
    const std::size_t scenarios = line_up(cells, {.along = info.name}).groups.size();
    const bool is_a_curve = !key->numbers.empty() && cells.all().size() > most_numbers * scenarios;
    if (scenarios < cells.all().size() && !is_a_curve) chosen = key;
  }
  return chosen == nullptr ? "" : chosen->info.name;
}

StudyResults compare_all(const Cells& cells, const Question& question, const ForEach& for_each) {
  constexpr std::size_t most_sides = 400'000;
  const Comparer comparer(cells, question);
  StudyResults results{.lineup = comparer.lineup()};
  std::vector<std::string> names = metrics_to_compare(cells, question);
  if (names.empty()) {
    CellList all;
    for (const CellRuns& cell : cells.all()) all.push_back(&cell);
    results.findings = findings_about(cells, all, "");
    return results;
  }
  results.comparisons.resize(std::clamp<std::size_t>(most_sides / cells.all().size(), 1, names.size()));
  results.metrics_left_out = names.size() - results.comparisons.size();
  for_each(results.comparisons.size(),
           [&](std::size_t index) { results.comparisons[index] = comparer.by(names[index]); });
  results.findings = results.comparisons.front().findings;
  return results;
}

std::vector<std::size_t> runs_worth_a_look(const Cells& cells, const StudyResults& results) {
  if (results.comparisons.empty()) return {};
  const Comparison& comparison = results.comparisons.front();
  const std::vector<double>& replication = cells.table().find("replication")->numbers;
  std::vector<std::size_t> chosen;
  std::tuple<std::size_t, double> highest;
  for (const ComparedScenario& scenario : comparison.scenarios) {
    const Side& baseline = scenario.sides[scenario.baseline];
    const auto is_rival = [&](const Side& side) { return &side != &baseline && !side.cell->finished.empty(); };
    const Side* rival = best_side(comparison, scenario, is_rival);
    if (const auto any = std::ranges::find_if(scenario.sides, is_rival);
        rival == nullptr && any != scenario.sides.end()) {
      rival = &*any;
    }
    const CellRuns& first = baseline.cell->finished.empty() && rival != nullptr ? *rival->cell : *baseline.cell;
    if (first.finished.empty()) continue;
    std::vector<std::size_t> rows{first.finished.front()};
    if (rival != nullptr && rival->cell != &first) {
      const std::vector<std::size_t>& others = rival->cell->finished;
      const auto same = [&](std::size_t a, std::size_t b) { return replication[a] == replication[b]; };
      const auto shared = std::ranges::find_first_of(first.finished, others, same);
      if (shared != first.finished.end()) {
        rows = {*shared, *std::ranges::find_if(others, [&](std::size_t row) { return same(row, *shared); })};
      }
    }
    if (const std::tuple rank(rows.size(), load_of(cells, first)); rank > highest) {
      highest = rank;
      chosen = rows;
    }
  }
  return chosen;
}

}  // namespace farm::analysis
