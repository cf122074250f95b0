#include "analysis/statistics/comparison_findings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace farm::analysis {
namespace {

template <class Test>
CellList sides_where(const Comparison& comparison, Test test) {
  CellList found;
  for (const ComparedScenario& scenario : comparison.scenarios) {
    for (const Side& side : scenario.sides) {
      if (test(scenario, side)) found.push_back(side.cell);
    }
  }
  return found;
}

CellList sides_with(const Comparison& comparison, Obstacle obstacle) {
  return sides_where(comparison, [&](const auto&, const Side& side) { return side.obstacle == obstacle; });
}

Finding parted_ratios(const Cells& cells, const CellList& some, std::string_view metric) {
  if (cells.mode() == "sample" && grows_with_backlog(metric)) return runs_too_short(cells, some, metric);
  return {Finding::Kind::uneven_replications,
          fmt::format("A few replications decide the mean in {}, so the ratio in a typical replication is far from "
                      "the ratio of the means.",
                      name_some(cells, some)),
          "Quote both figures."};
}

/// Gives the note the command for runs about four times as long, unless the sweep varies their length.
void suggest_longer_runs(const Cells& cells, const std::string& run_command, Finding& note) {
  constexpr double most_jobs = 10e6;
  const auto sets_length = [](const Column* axis) {
    return axis->info.key == "workload.jobs" || axis->info.name == "variant";
  };
  double jobs = 0;
  for (const CellRuns& cell : cells.all()) jobs = std::fmax(jobs, 4 * cells.mean(cell, "jobs"));
  if (jobs < 1 || jobs > most_jobs || std::ranges::any_of(cells.axes(), sets_length)) return;
  const double step = std::pow(10, std::floor(std::log10(jobs)));
  note.advice = "This replaces them with longer runs:";
  note.command = fmt::format("{} --set workload.jobs={:.0f} --overwrite", run_command, std::ceil(jobs / step) * step);
}

Finding zero_waits(const Cells& cells, const CellList& some) {
  return {Finding::Kind::zero_values,
          fmt::format("In some runs no job waits, so there is no ratio in {}, and the difference is too uncertain "
                      "for a verdict.",
                      name_some(cells, some)),
          cells.mode() == "sample"   ? "Raise workload.jobs or workload.load, or compare with --metric jct_mean."
          : cells.mode() == "replay" ? "Raise workload.load, or compare with --metric jct_mean."
                                     : "Compare with --metric jct_mean."};
}

Finding nothing_to_compare(const Comparison& comparison) {
  const auto other = std::find_if(comparison.keys.begin(), comparison.keys.end(),
                                  [](const ColumnInfo& key) { return key.name != "policy"; });
  return {
      Finding::Kind::nothing_to_compare,
      fmt::format("No scenario has a second {} to compare with.", comparison.along.name),
      other == comparison.keys.end() ? "Sweep it in the spec." : "Try farm compare with --along " + other->name + "."};
}

bool is_fixed_by_arrivals(const Cells& cells, const Comparison& comparison) {
  const std::string& metric = comparison.metric.name;
  return (cells.mode() == "sample" || cells.mode() == "replay") && comparison.along.name == "policy" &&
         (metric == "makespan" || metric == "throughput" || metric == "gpu_utilization");
}

}  // namespace

Finding one_replication(const Cells& cells, const std::string& run_command) {
  Finding note{Finding::Kind::one_replication, "One replication gives no interval and no verdict, and can mislead."};
  if (std::ranges::any_of(cells.all(), [](const CellRuns& cell) { return cell.failed > 0; })) return note;
  if (cells.table().has_windows) {
    note.advice = "Each window is one: cut the trace into more workload.windows, and leave replications unset.";
  } else {
    note.advice = cells.mode() == "replay" ? "This adds replays with slightly shifted arrivals:" : "This runs more:";
    note.command = run_command + " --set replications=30";
  }
  return note;
}

std::vector<Finding> findings_about(const Cells& cells, const Comparison& comparison, const std::string& run_command) {
  const CellList all = sides_where(comparison, [](const auto&, const Side&) { return true; });
  std::vector<Finding> findings = findings_about(cells, all, comparison.metric.name);
  if (const CellList some = sides_where(comparison, [](const auto&, const Side& side) { return side.too_short; });
      !some.empty()) {
    std::erase_if(findings, [](const Finding& finding) { return finding.kind == Finding::Kind::too_short; });
    findings.push_back(parted_ratios(cells, some, comparison.metric.name));
  }
  for (Finding& finding : findings) {
    if (finding.kind == Finding::Kind::too_short) suggest_longer_runs(cells, run_command, finding);
  }
  const CellList without_ratio = sides_where(comparison, [&](const auto&, const Side& side) {
    return comparison.metric.name.starts_with("wait_") && side.contrast.scale == Scale::difference &&
           side.verdict == Verdict::undecided;
  });
  if (!without_ratio.empty()) findings.push_back(zero_waits(cells, without_ratio));
  if (const CellList some = sides_with(comparison, Obstacle::different_jobs); !some.empty()) {
    findings.push_back({Finding::Kind::different_jobs,
                        fmt::format("No verdict for {}: one side rejected more jobs than the other, and dropping the "
                                    "largest jobs would look like a win.",
                                    name_some(cells, some)),
                        "See --metric jobs_rejected."});
  }
  const CellList stand_ins = sides_where(comparison, [&](const ComparedScenario& scenario, const Side& side) {
    return &side == &scenario.sides[scenario.baseline] && side.label != comparison.baseline;
  });
  if (!stand_ins.empty() && comparison.compares()) {
    findings.push_back({Finding::Kind::other_baseline, fmt::format("Where {} did not run, the baseline is another: {}.",
                                                                   comparison.baseline, name_some(cells, stand_ins))});
  }
  if (is_fixed_by_arrivals(cells, comparison)) {
    findings.push_back({Finding::Kind::fixed_by_arrivals,
                        fmt::format("While a policy keeps up, the arrivals largely fix {}.", comparison.metric.name),
                        "To tell policies apart by it, set workload.mode to batch."});
  }
  if (!comparison.compares()) findings.push_back(nothing_to_compare(comparison));
  if (!sides_with(comparison, Obstacle::one_replication).empty())
    findings.push_back(one_replication(cells, run_command));
  return findings;
}

}  // namespace farm::analysis
