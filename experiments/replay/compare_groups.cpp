#include "experiments/replay/compare_groups.hpp"

#include <fmt/format.h>
#include <tbb/parallel_for_each.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "engine/metrics/jobs/job_metrics.hpp"
#include "engine/metrics/quantities.hpp"
#include "experiments/runner/execute/resources.hpp"

namespace farm::experiments {
namespace {

using FiguresByReplication = std::map<std::uint32_t, analysis::GroupFigures>;

FiguresByReplication replay_by_group(const analysis::CellRuns& cell, Grouping by, std::string_view metric,
                                     Replayer& replayer) {
  FiguresByReplication figures;
  std::vector<Replay> replays;
  for (const std::size_t row : cell.finished) {
    replays.push_back(replayer.prepare(row));
    figures.try_emplace(replays.back().seed.replication);
  }
  tbb::task_arena(available_threads()).execute([&] {
    tbb::parallel_for_each(replays, [&](const Replay& replay) {
      analysis::GroupFigures& of_run = figures.at(replay.seed.replication);
      read_final_state(replay, [&](const RunState& state) { of_run = figures_by_group(state, by, metric); });
    });
  });
  return figures;
}

std::vector<analysis::GroupChange> changes_between(const FiguresByReplication& side,
                                                   const FiguresByReplication& baseline) {
  std::vector<analysis::PairedRuns> pairs;
  for (const auto& [replication, figures] : side) {
    if (const auto other = baseline.find(replication); other != baseline.end()) {
      pairs.push_back({&figures, &other->second});
    }
  }
  return analysis::group_changes(pairs);
}

}  // namespace

bool is_group_metric(std::string_view name) {
  return std::ranges::any_of(JobMetrics::metrics(), [&](const Quantity* metric) {
    return metric->name == name && metric->traits.grows_with_backlog;
  });
}

analysis::GroupFigures figures_by_group(const RunState& state, Grouping by, std::string_view metric) {
  analysis::GroupFigures figures;
  for (const auto& [name, output] : metrics_by_group(state, [&](JobId job) { return group_name(state, job, by); })) {
    figures[name] = {.value = output.metric(metric),
                     .jobs = output.metric(quantity::jobs.name),
                     .rejected = output.metric(quantity::rejected.name),
                     .killed = output.metric("jobs_killed")};
  }
  return figures;
}

analysis::GroupComparison compare_groups(const analysis::Comparison& overall, Grouping by, Replayer& replayer) {
  analysis::GroupComparison comparison{.overall = overall, .by = grouping_names[static_cast<std::size_t>(by)]};
  for (const analysis::ComparedScenario& scenario : overall.scenarios) {
    const analysis::Side& baseline = scenario.sides[scenario.baseline];
    if (scenario.sides.size() < 2 || baseline.cell->saturated) continue;
    const FiguresByReplication before = replay_by_group(*baseline.cell, by, overall.metric.name, replayer);
    for (const analysis::Side& side : scenario.sides) {
      if (&side == &baseline || side.cell->saturated || side.contrast.n == 0) continue;
      const FiguresByReplication after = replay_by_group(*side.cell, by, overall.metric.name, replayer);
      comparison.sides.push_back({&scenario, &side, changes_between(after, before)});
    }
  }
  if (comparison.sides.empty()) {
    throw InputError(
        "--by needs two sides that finished their runs and are not saturated",
        {.advice = "any --where must keep the baseline too; farm compare without --by shows what is left"});
  }
  const auto has_no_names = [](const analysis::GroupedSide& side) {
    return std::ranges::all_of(side.groups, [](const analysis::GroupChange& group) { return group.name.empty(); });
  };
  if (std::ranges::all_of(comparison.sides, has_no_names)) {
    throw InputError(fmt::format("no job of these runs names a {}", comparison.by),
                     {.advice = fmt::format("give the trace a {0} column, or the sources a {0} key", comparison.by)});
  }
  judge_groups(comparison);
  return comparison;
}

}  // namespace farm::experiments
