#include "analysis/statistics/comparison_findings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "analysis/statistics/readable.hpp"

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
  if (cells.mode() == "sample" && cells.traits(metric).grows_with_backlog) return runs_too_short(cells, some, metric);
  return {Finding::Kind::uneven_replications,
          fmt::format("A few replications decide the mean in {}. The ratio, which describes a typical replication, is "
                      "therefore far from the ratio of means.",
                      name_some(cells, some)),
          "Report both figures."};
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
  return (cells.mode() == "sample" || cells.mode() == "replay") && comparison.along.name == "policy" &&
         comparison.metric.traits.set_by_arrivals;
}

/// What follows from sides that reject or kill more jobs than others.
void add_lost_jobs(const Cells& cells, const Comparison& comparison, const Question& question,
                   std::vector<Finding>& findings) {
  const auto share_kept = [&](const CellRuns* cell) { return cells.mean(*cell, common_jobs_column); };
  const CellList narrowed = sides_where(comparison, [&](const auto&, const Side& side) {
    return comparison.metric.traits.of_common_jobs && share_kept(side.cell) < 1;
  });
  if (!narrowed.empty()) {
    findings.push_back(
        {Finding::Kind::different_jobs,
         fmt::format("Some sides reject jobs that others run, so they are compared on the jobs that all sides run. "
                     "That leaves out {}{} of the jobs of {}, although those jobs still take up GPUs there.",
                     narrowed.size() > 1 ? "up to " : "",
                     readable(1 - share_kept(std::ranges::min(narrowed, {}, share_kept)), "share"),
                     name_some(cells, narrowed))});
  }
  if (const CellList some = sides_with(comparison, Obstacle::different_jobs); !some.empty()) {
    findings.push_back(
        {Finding::Kind::different_jobs,
         fmt::format("No verdict for {}: one side rejects jobs that the other runs, and {}.", name_some(cells, some),
                     question.replay_fault.empty()
                         ? comparison.metric.name + " cannot be measured on the jobs that both run"
                         : "they cannot be compared on the rest: " + question.replay_fault),
         "See --metric jobs_rejected."});
  }
  const CellList flattered = sides_where(comparison, [](const auto&, const Side& side) {
    return side.obstacle == Obstacle::more_kills || side.obstacle == Obstacle::fewer_kills;
  });
  if (!flattered.empty()) {
    findings.push_back({Finding::Kind::different_jobs,
                        fmt::format("No verdict for {}: one side loses more jobs to time limits, and a killed job ends "
                                    "early, which would look like a gain.",
                                    name_some(cells, flattered)),
                        "See --metric jobs_killed."});
  }
}

}  // namespace

Finding one_replication(const Cells& cells, const std::string& run_command) {
  Finding note{Finding::Kind::one_replication, "One replication gives no interval and no verdict, and can mislead."};
  if (std::ranges::any_of(cells.all(), [](const CellRuns& cell) { return cell.failed > 0; })) return note;
  if (cells.table().has_windows) {
    note.advice =
        "Each window of the trace is one replication. Cut it into more workload.windows, and leave replications unset.";
  } else {
    note.advice =
        cells.mode() == "replay" ? "This adds replays with slightly shifted arrivals:" : "This runs more replications:";
    note.command = run_command + " --set replications=30";
  }
  return note;
}

std::vector<Finding> findings_about(const Cells& cells, const Comparison& comparison, const Question& question) {
  const CellList all = sides_where(comparison, [](const auto&, const Side&) { return true; });
  std::vector<Finding> findings = findings_about(cells, all, comparison.metric.name);
  if (const CellList some = sides_where(comparison, [](const auto&, const Side& side) { return side.too_short; });
      !some.empty()) {
    std::erase_if(findings, [](const Finding& finding) { return finding.kind == Finding::Kind::too_short; });
    findings.push_back(parted_ratios(cells, some, comparison.metric.name));
  }
  for (Finding& finding : findings) {
    if (finding.kind == Finding::Kind::too_short) suggest_longer_runs(cells, question.run_command, finding);
    if (finding.kind == Finding::Kind::rejected_jobs && !question.rejection_cause.empty()) {
      finding.fact += " " + question.rejection_cause;
    }
  }
  const CellList without_ratio = sides_where(comparison, [&](const auto&, const Side& side) {
    return comparison.metric.traits.grows_with_backlog && side.contrast.scale == Scale::difference &&
           side.verdict == Verdict::undecided;
  });
  if (!without_ratio.empty()) findings.push_back(zero_waits(cells, without_ratio));
  add_lost_jobs(cells, comparison, question, findings);
  if (const auto& asked = cells.table().metrics; !asked.empty() && !cells.has_values(asked.front())) {
    findings.push_back({Finding::Kind::nothing_measured,
                        fmt::format("No run has a value for {}, the study's main metric.", asked.front())});
  }
  const CellList stand_ins = sides_where(comparison, [&](const ComparedScenario& scenario, const Side& side) {
    return &side == &scenario.sides[scenario.baseline] && side.label != comparison.baseline;
  });
  if (!stand_ins.empty() && comparison.compares()) {
    findings.push_back(
        {Finding::Kind::other_baseline, fmt::format("Where {} did not run, another baseline stands in: {}.",
                                                    comparison.baseline, name_some(cells, stand_ins))});
  }
  if (is_fixed_by_arrivals(cells, comparison)) {
    findings.push_back(
        {Finding::Kind::fixed_by_arrivals,
         fmt::format("The arrivals largely fix {}: every policy that keeps up with them gives about the same.",
                     comparison.metric.name),
         "To tell policies apart by it, set workload.mode to batch."});
  }
  if (!comparison.compares()) findings.push_back(nothing_to_compare(comparison));
  if (!sides_with(comparison, Obstacle::one_replication).empty())
    findings.push_back(one_replication(cells, question.run_command));
  return findings;
}

}  // namespace farm::analysis
