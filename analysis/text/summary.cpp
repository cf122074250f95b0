#include "analysis/text/summary.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>

#include "analysis/statistics/comparison_findings.hpp"
#include "analysis/statistics/readable.hpp"
#include "analysis/text/comparison_table.hpp"
#include "analysis/text/sheet.hpp"

namespace farm::analysis {
namespace {

/// Those shown beside the main metric. A table without verdicts has room for more.
std::vector<const Column*> other_metrics(const Cells& cells, bool has_verdicts) {
  constexpr std::size_t room = 3;
  std::vector<std::string> names = cells.study_metrics();
  for (const Column& column : cells.table().columns) {
    if (column.info.traits.is_reference) names.push_back(column.info.name);
  }
  const std::size_t wanted = names.size();
  if (cells.mode() == "fill") {
    names.insert(names.end(), {"stranded_mean", "fragmentation_mean"});
  } else {
    names.insert(names.end(), {cells.mode() == "batch" ? "jct_mean" : "wait_p95", "gpu_utilization"});
  }
  std::vector<const Column*> metrics;
  for (std::size_t place = 1; place < names.size(); ++place) {
    if (place >= wanted && (has_verdicts || metrics.size() >= room)) break;
    const Column* column = cells.table().find(names[place]);
    const bool is_new = names[place] != names.front() && std::ranges::count(metrics, column) == 0;
    if (is_new && cells.has_values(names[place])) metrics.push_back(column);
  }
  return metrics;
}

/// Many scenarios that all give the same verdicts would only bury the conclusion.
bool needs_digest(const Comparison& comparison) {
  const std::vector<ComparedScenario>& scenarios = comparison.scenarios;
  const auto agree = [](const Side& a, const Side& b) { return a.label == b.label && a.verdict == b.verdict; };
  const auto repeats_first = [&](const ComparedScenario& scenario) {
    return std::ranges::equal(scenario.sides, scenarios.front().sides, agree);
  };
  return comparison.tests > 0 && scenarios.size() > 4 && scenarios.size() * scenarios.front().sides.size() > 20 &&
         std::ranges::all_of(scenarios, repeats_first);
}

bool fits_terminal(const std::string& text) {
  constexpr std::size_t width = 120;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    if (line.size() > width) return false;
  }
  return true;
}

std::string summary_table(const Cells& cells, const Comparison& comparison, std::size_t most_caveats) {
  constexpr std::size_t most_rows = 120;
  const auto tabulate = needs_digest(comparison) ? digest_of : brief_table_of;
  TextTable table = tabulate(cells, comparison, other_metrics(cells, comparison.compares()), most_caveats);
  if (table.rows.size() > most_rows) {
    table.notes.insert(table.notes.begin(),
                       fmt::format("... and {} more: farm compare shows all, and its --where picks some.",
                                   counted(static_cast<std::int64_t>(table.rows.size() - most_rows), "row")));
    table.rows.resize(most_rows);
  }
  return to_terminal(table);
}

}  // namespace

std::string summary(const Cells& cells, const Question& question,
                    const std::function<std::string(const Comparison&)>& conclude) {
  const std::size_t runs = cells.table().rows;
  if (runs == 0) return "No runs.\n";
  const bool repeats = runs > cells.all().size();
  std::string text = fmt::format("{} in {}", counted(static_cast<std::int64_t>(runs), "run"),
                                 counted(std::ssize(cells.all()), "cell"));
  if (!cells.has_values(cells.main_metric())) {
    CellList all;
    for (const CellRuns& cell : cells.all()) all.push_back(&cell);
    return text + ".\n" + to_terminal(findings_about(cells, all, ""));
  }
  Comparison comparison = Comparer(cells, question).by(cells.main_metric());
  text += repeats && !needs_digest(comparison) ? ": means with 95% intervals.\n" : ".\n";
  const std::string table = summary_table(cells, comparison, 2);
  text += fits_terminal(table) ? table : summary_table(cells, comparison, 1);
  if (!comparison.compares()) {
    std::erase_if(comparison.findings,
                  [](const Finding& found) { return found.kind == Finding::Kind::nothing_to_compare; });
    if (!repeats) comparison.findings.push_back(one_replication(cells, question.run_command));
  } else if (conclude && comparison.tests > 0) {
    text += "\n" + wrapped(conclude(comparison));
  }
  return text + to_terminal(comparison.findings);
}

}  // namespace farm::analysis
