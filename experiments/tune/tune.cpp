#include "experiments/tune/tune.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <deque>

#include "analysis/statistics/readable.hpp"
#include "experiments/runner/sweep/precision.hpp"
#include "experiments/runner/sweep/resume.hpp"
#include "experiments/runner/sweep/saturation.hpp"
#include "experiments/tune/search.hpp"

namespace farm::experiments {
namespace {

/// Refuses, before a long search, an output that cannot be from an earlier tuning of this spec.
void require_usable_output(const Tuning& tuning, const PlannedRuns& planned, const SweepOptions& options) {
  const Inventory stored = survey(options.output, options.overwrite).inventory;
  std::vector<std::string> kept{planned.settings(0)};
  const std::uint64_t current = planned.key({0, 0}).settings;
  for (const auto& [key, kind] : stored.runs) {
    if (key.replication == RunKey::probe) continue;
    if (key.settings != current && kept.size() == 1) kept.push_back(stored.settings.at(key.settings));
    // They would stay in the file, and so enter the verdict.
    if (key.settings == current && key.replication < tuning.held_out().front()) {
      throw InputError(fmt::format("{} holds windows that the search would see", options.output.string()),
                       {.advice = "choose another output with -o"});
    }
  }
  if (options.overwrite) return;
  refuse_to_drop_runs(options.output, stored,
                      KeptCells{kept.size(), [&](std::size_t cell) { return kept[cell]; },
                                [&](std::size_t /*cell*/) { return planned.plan().cells.front().replications; }});
}

TuningResult search_in(RunStore& store, const Tuning& tuning, std::uint64_t seed, int threads) {
  if (const std::size_t stored = store.inventory().runs.size(); stored > 0) {
    fmt::print(stderr, "resuming, with {} stored\n", analysis::counted(stored, "run"));
  }
  try {
    Trials trials(tuning, store, threads);
    const Trials::Id best = search_settings(tuning, trials, seed);
    store.sync();
    return {.best = trials.point_of(best),
            .is_unchanged = best == Trials::current,
            .candidates = trials.candidate_count(),
            .runs = trials.runs_spent(),
            .notes = trials.notes()};
  } catch (const InputError&) {
    store.discard();  // The same command would only be refused again.
    throw;
  }
}

/// The limits on the replications that both variants finished. Figures by user or project take runs of their own.
std::vector<LimitCheck> check_held_out(const Tuning& tuning, const Sweep& sweep, Evaluator& evaluator) {
  const Goal& goal = tuning.goal();
  const bool needs_groups =
      std::ranges::any_of(goal.limits, [](const auto& limit) { return limit.scope != TuningLimit::Scope::all_jobs; });
  const std::array trials{trial_of(sweep.planned().configuration(0), goal),
                          trial_of(sweep.planned().configuration(1), goal)};
  std::vector<RunId> runs;
  std::vector<RunRequest> requests;
  for (const int replication : tuning.held_out()) {
    if (!sweep.missing({{0, replication}, {1, replication}}).empty()) continue;
    for (std::size_t cell = 0; cell < trials.size(); ++cell) {
      runs.push_back({cell, replication});
      requests.push_back({&trials[cell], replication});
    }
  }
  if (needs_groups) evaluator.run(requests);
  std::deque<Figures> figures;
  std::vector<PairedFigures> pairs;
  for (std::size_t place = 0; place < runs.size(); ++place) {
    figures.emplace_back(needs_groups ? evaluator.record(requests[place]) : sweep.record(runs[place]), goal);
    if (!figures.back().error.empty()) throw std::runtime_error("a run for the limits " + figures.back().error);
    if (runs[place].cell == 1) pairs.push_back({.tuned = &figures[place], .current = &figures[place - 1]});
  }
  std::vector<LimitCheck> checks;
  checks.reserve(goal.limits.size());
  for (std::size_t limit = 0; limit < goal.limits.size(); ++limit) checks.push_back(check_limit(goal, limit, pairs));
  return checks;
}

}  // namespace

std::filesystem::path search_store_path(const std::filesystem::path& output) { return output.string() + ".search"; }

TuningResult tune(const Tuning& tuning, const SweepOptions& options) {
  const Plan unchanged = tuning.plan_at({});
  require_usable_output(tuning, PlannedRuns(unchanged), options);
  RunStore store(search_store_path(options.output), false);
  TuningResult result = search_in(store, tuning, unchanged.cells.front().seed, options.threads);

  const Plan plan = tuning.plan_at(result.best);
  Sweep sweep(plan, options);
  std::vector<RunId> runs;
  for (std::size_t cell = 0; cell < plan.cells.size(); ++cell) {
    for (const int replication : tuning.held_out()) runs.push_back({cell, replication});
  }
  sweep.run(first_batch_of(plan, runs));
  run_to_precision(sweep, runs, measure_capacities(sweep, runs));
  Evaluator evaluator(store, options.threads);
  result.limits = check_held_out(tuning, sweep, evaluator);
  result.failed = sweep.finish().failed;
  store.discard();
  return result;
}

}  // namespace farm::experiments
