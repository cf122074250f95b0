#include "experiments/runner/sweep/precision.hpp"

#include <algorithm>
#include <map>

#include "analysis/statistics/cells.hpp"
#include "analysis/statistics/stopping.hpp"
#include "engine/run/meters.hpp"

namespace farm::experiments {
namespace {

/// The cells of one scenario that ask for a precision.
struct Contest {
  Precision goal;
  int most = 0;
  int made = 0;                    ///< Replications of the cells that are still growing.
  std::vector<std::size_t> cells;  ///< The first is the baseline.
  std::vector<analysis::Growing> sides;

  int next() const { return std::min(analysis::next_batch_end(made), most); }
};

void request_batch(const Contest& contest, std::vector<RunId>& batch) {
  for (std::size_t side = 0; side < contest.sides.size(); ++side) {
    if (contest.sides[side].is_precise) continue;
    for (int replication = contest.made; replication < contest.next(); ++replication) {
      batch.push_back({contest.cells[side], replication});
    }
  }
}

void take_in_batch(const Sweep& sweep, Contest& contest) {
  for (std::size_t side = 0; side < contest.sides.size(); ++side) {
    if (contest.sides[side].is_precise) continue;
    for (int replication = contest.made; replication < contest.next(); ++replication) {
      contest.sides[side].values.push_back(
          sweep.record(RunId{contest.cells[side], replication}).metric(contest.goal.metric));
    }
  }
  contest.made = contest.next();
  analysis::mark_precise(contest.sides, contest.goal.relative_error, contest.goal.is_share);
}

}  // namespace

std::vector<RunId> first_batch_of(const Plan& plan, std::vector<RunId> runs) {
  std::erase_if(runs, [&](const RunId& run) {
    return plan.cells[run.cell].precision && run.replication >= analysis::first_batch;
  });
  return runs;
}

void run_to_precision(Sweep& sweep, const std::vector<RunId>& runs, const std::vector<bool>& saturated) {
  const std::vector<Cell>& cells = sweep.planned().plan().cells;
  if (std::ranges::none_of(cells, [](const Cell& cell) { return cell.precision.has_value(); })) return;
  std::map<std::size_t, Contest> contests;
  for (const RunId& run : runs) {
    const Cell& cell = cells[run.cell];
    if (run.replication > 0 || !cell.precision) continue;
    const Quantity* built_in = metric_of_column(cell.precision->metric);
    if (saturated[run.cell] && built_in != nullptr && built_in->traits.grows_with_backlog) continue;
    Contest& contest = contests.try_emplace(cell.scenario, Contest{*cell.precision, cell.replications}).first->second;
    contest.cells.push_back(run.cell);
    contest.sides.emplace_back();
  }

  while (true) {
    std::vector<RunId> batch;
    for (auto& [scenario, contest] : contests) {
      take_in_batch(sweep, contest);
      request_batch(contest, batch);
    }
    if (batch.empty()) break;
    sweep.run(batch);
  }

  analysis::Column met{
      {.name = "precision_met", .description = "1 if the cell reached its precision, 0 if it stopped short"},
      std::vector(cells.size(), analysis::no_value)};
  for (const auto& [scenario, contest] : contests) {
    for (std::size_t side = 0; side < contest.sides.size(); ++side) {
      met.numbers[contest.cells[side]] = contest.sides[side].is_precise ? 1 : 0;
    }
  }
  sweep.add_cell_column(std::move(met));
}

}  // namespace farm::experiments
