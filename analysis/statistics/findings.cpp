#include "analysis/statistics/findings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <iterator>
#include <optional>

#include "analysis/results/run_record.hpp"
#include "analysis/statistics/idle_keys.hpp"
#include "analysis/statistics/readable.hpp"
#include "analysis/statistics/recorded_waits.hpp"

namespace farm::analysis {
namespace {

template <class Test>
CellList cells_where(const CellList& chosen, Test test) {
  CellList found;
  std::copy_if(chosen.begin(), chosen.end(), std::back_inserter(found),
               [&](const CellRuns* cell) { return test(*cell); });
  return found;
}

/// "12.0%", or "3.00% to 12.0%".
std::string range_of_shares(const std::vector<double>& shares) {
  const auto [least, most] = std::minmax_element(shares.begin(), shares.end());
  const std::string low = readable(*least, "share");
  const std::string high = readable(*most, "share");
  return low == high ? low : fmt::format("{} to {}", low, high);
}

std::string first_failure(const Cells& cells, const CellRuns& cell) {
  const RunTable& table = cells.table();
  const std::vector<double>& numbers = table.find("cell")->numbers;
  const std::vector<std::string>& status = table.find("status")->texts;
  std::size_t row = cell.first_row;
  while (numbers[row] != numbers[cell.first_row] || status[row] == status_ok) ++row;
  const Column* error = table.find("error");
  if (error == nullptr || error->texts.empty() || error->texts[row].empty()) return status[row];
  // A traceback ends with what went wrong.
  const std::string& text = error->texts[row];
  return text.substr(text.rfind('\n', text.find_last_not_of('\n')) + 1);
}

std::optional<Finding> failed_runs(const Cells& cells, const CellList& chosen) {
  const CellList some = cells_where(chosen, [](const CellRuns& cell) { return cell.failed > 0; });
  if (some.empty()) return std::nullopt;
  int count = 0;
  for (const CellRuns* cell : some) count += cell->failed;
  const bool some_finished = std::ranges::any_of(some, [](const CellRuns* cell) { return !cell->finished.empty(); });
  return Finding{Finding::Kind::failed_runs,
                 fmt::format("Left out: {} that failed, in {} ({}).{}", counted(count, "run"), name_some(cells, some),
                             first_failure(cells, *some[0]),
                             some_finished ? " The runs that finished may make the policy look too good." : "")};
}

std::optional<Finding> rejected_jobs(const Cells& cells, const CellList& chosen) {
  if (cells.mode() == "fill") return std::nullopt;
  const CellList some =
      cells_where(chosen, [&](const CellRuns& cell) { return cells.mean(cell, "jobs_rejected") > 0; });
  if (some.empty()) return std::nullopt;
  std::vector<double> shares;
  for (const CellRuns* cell : some) {
    const double rejected = cells.mean(*cell, "jobs_rejected");
    shares.push_back(rejected / (rejected + cells.mean(*cell, "jobs")));
  }
  return Finding{
      Finding::Kind::rejected_jobs,
      fmt::format("Rejected and not measured: {} of jobs{}, which could not start even on the empty cluster.",
                  range_of_shares(shares), some.size() < chosen.size() ? " in " + name_some(cells, some) : "")};
}

std::optional<Finding> invented_estimates(const Cells& cells, const CellList& chosen) {
  std::vector<double> shares;
  for (const CellRuns* cell : chosen) {
    if (const double share = cells.mean(*cell, "invented_estimates"); !std::isnan(share)) shares.push_back(share);
  }
  if (!(mean_of(shares) > 0)) return std::nullopt;
  return Finding{Finding::Kind::invented_estimates,
                 fmt::format("Invented run-time estimates: {} of jobs came without an estimate, so farm drew one from "
                             "the true run time. workload.estimate_error sets how far off these are.",
                             range_of_shares(shares))};
}

std::optional<Finding> saturated_cells(const Cells& cells, const CellList& chosen, std::string_view metric) {
  const CellList some = cells_where(chosen, [](const CellRuns& cell) { return cell.saturated; });
  if (some.empty() || !cells.traits(metric).grows_with_backlog) return std::nullopt;
  return Finding{Finding::Kind::saturated,
                 fmt::format("Saturated: {}. Jobs arrive faster than the policy can run them, so the queue grows "
                             "without end. Waits would only reflect the length of the run, and are not shown.",
                             name_some(cells, some))};
}

std::optional<Finding> cells_near_capacity(const Cells& cells, const CellList& chosen) {
  const CellList some = cells_where(chosen, [](const CellRuns& cell) { return cell.near_capacity; });
  if (some.empty()) return std::nullopt;
  return Finding{Finding::Kind::saturated,
                 fmt::format("Near capacity: {}. The load may be more than the policy can carry, so waits may grow "
                             "with longer runs.",
                             name_some(cells, some))};
}

std::optional<Finding> unprobed_cells(const Cells& cells, const CellList& chosen) {
  const CellList some =
      cells_where(chosen, [](const CellRuns& cell) { return std::isnan(cell.capacity) && !cell.finished.empty(); });
  if (some.empty() || cells.mode() != "sample") return std::nullopt;
  return Finding{Finding::Kind::saturated, fmt::format("farm could not measure the highest load that can be carried in "
                                                       "{}, so only a load of 1 or more counts as saturated.",
                                                       name_some(cells, some))};
}

/// A few runs carry a mean that is over twice the median. Among fewer than ten, that is often chance.
std::optional<Finding> lopsided_means(const Cells& cells, const CellList& chosen, std::string_view metric) {
  if (cells.mode() != "sample" || !cells.traits(metric).grows_with_backlog) return std::nullopt;
  const CellList some = cells_where(chosen, [&](const CellRuns& cell) {
    const std::vector<double> values = cells.values(cell, cells.metric(metric));
    const double median = median_of(values);
    return !cell.saturated && values.size() >= 10 && median > 0 && mean_of(values) > 2 * median;
  });
  if (some.empty()) return std::nullopt;
  return runs_too_short(cells, some, metric);
}

/// In most runs some job waits for longer than three quarters of the time that the measured jobs take to pass.
std::optional<Finding> outlasting_waits(const Cells& cells, const CellList& chosen, std::string_view metric) {
  const Column* longest = cells.table().find("wait_max");
  const Column* throughput = cells.table().find("throughput");
  const Column* jobs = cells.table().find("jobs");
  if (cells.mode() != "sample" || !cells.traits(metric).grows_with_backlog || !longest || !throughput || !jobs)
    return std::nullopt;
  const Column* killed = cells.table().find("jobs_killed");
  const auto outlasts = [&](std::size_t row) {
    const double completed = jobs->numbers[row] - (killed == nullptr ? 0 : std::fmax(killed->numbers[row], 0));
    return longest->numbers[row] * throughput->numbers[row] > 0.75 * completed;
  };
  const CellList some = cells_where(chosen, [&](const CellRuns& cell) {
    return !cell.saturated && 2 * std::ranges::count_if(cell.finished, outlasts) > std::ssize(cell.finished);
  });
  if (some.empty()) return std::nullopt;
  return Finding{Finding::Kind::outlasting_waits,
                 fmt::format("Some jobs wait for about as long as the run lasts in {}. They may start only because the "
                             "arrivals end, so {} may depend on the length of the run.",
                             name_some(cells, some), metric),
                 "Raise workload.jobs. If the figure keeps growing, the policy starves those jobs at this load."};
}

std::optional<Finding> thin_percentile(const Cells& cells, const CellList& chosen, std::string_view metric) {
  constexpr int fewest_beyond = 10;
  const int percentile = cells.traits(metric).percentile;
  if (percentile <= 50) return std::nullopt;
  const int needed = fewest_beyond * 100 / (100 - percentile);
  const CellList some = cells_where(chosen, [&](const CellRuns& cell) { return cells.mean(cell, "jobs") < needed; });
  if (some.empty()) return std::nullopt;
  return Finding{Finding::Kind::too_few_jobs,
                 fmt::format("There are too few jobs for {} in {}: fewer than {} lie above that percentile.", metric,
                             name_some(cells, some), fewest_beyond),
                 fmt::format("Measure at least {} in a run.", counted(needed, "job"))};
}

std::optional<Finding> imprecise_cells(const Cells& cells, const CellList& chosen) {
  const CellList some =
      cells_where(chosen, [&](const CellRuns& cell) { return cells.mean(cell, "precision_met") == 0; });
  if (some.empty()) return std::nullopt;
  return Finding{Finding::Kind::imprecise,
                 fmt::format("Short of the precision that the spec asks for: {}. The replications ran out first.",
                             name_some(cells, some)),
                 cells.mode() == "replay" ? "Raise replications.max or shorten any workload.windows, or ask for less."
                                          : "Raise replications.max or workload.jobs, or ask for less."};
}

std::optional<Finding> one_trace(const Cells& cells, const CellList& chosen) {
  const auto repeats = [](const CellRuns* cell) { return cell->finished.size() > 1; };
  if (cells.mode() != "replay" || std::none_of(chosen.begin(), chosen.end(), repeats)) return std::nullopt;
  return Finding{Finding::Kind::one_trace,
                 "The intervals hold for this trace only. Other jobs may give other results."};
}

std::optional<Finding> nearly_empty(const Cells& cells, const CellList& chosen) {
  constexpr double least_use = 0.05;
  if (cells.mode() != "sample" && cells.mode() != "replay") return std::nullopt;
  const auto use = [&](const CellRuns& cell) {
    return std::fmax(cells.mean(cell, "gpu_utilization"), cells.mean(cell, "npu_utilization"));
  };
  // Where jobs queue beside idle GPUs, something else is scarce, such as CPUs, and fewer nodes would be bad advice.
  const auto has_queue = [&](const CellRuns& cell) {
    constexpr double slight_wait = 0.05;
    return cell.saturated || cells.mean(cell, "wait_mean") > slight_wait * cells.mean(cell, "jct_mean");
  };
  const CellList some =
      cells_where(chosen, [&](const CellRuns& cell) { return !has_queue(cell) && use(cell) < least_use; });
  if (some.empty()) return std::nullopt;
  std::vector<double> shares;
  for (const CellRuns* cell : some) shares.push_back(use(*cell));
  return Finding{
      Finding::Kind::nearly_empty,
      fmt::format("The cluster stays nearly empty{}: on average, jobs hold {} of its accelerators.",
                  some.size() < chosen.size() ? " in " + name_some(cells, some) : "", range_of_shares(shares)),
      "To see how policies cope with a queue, give it fewer nodes or a higher workload.load."};
}

}  // namespace

std::vector<Finding> findings_about(const Cells& cells, const CellList& chosen, std::string_view metric) {
  std::vector<Finding> findings;
  for (const std::optional<Finding>& finding :
       {failed_runs(cells, chosen), rejected_jobs(cells, chosen), invented_estimates(cells, chosen),
        saturated_cells(cells, chosen, metric), cells_near_capacity(cells, chosen), unprobed_cells(cells, chosen),
        lopsided_means(cells, chosen, metric), outlasting_waits(cells, chosen, metric),
        thin_percentile(cells, chosen, metric), imprecise_cells(cells, chosen), nearly_empty(cells, chosen),
        keys_without_effect(cells, chosen), one_trace(cells, chosen)}) {
    if (finding) findings.push_back(*finding);
  }
  if (const auto finding = against_recorded_waits(cells, chosen)) findings.push_back(*finding);
  return findings;
}

Finding runs_too_short(const Cells& cells, const CellList& some, std::string_view metric) {
  return {Finding::Kind::too_short,
          fmt::format("The runs are too short in {}: a few runs with very long waits decide {}, so the figures may "
                      "change with longer runs.",
                      name_some(cells, some), metric),
          "Raise workload.jobs."};
}

std::string name_some(const Cells& cells, const CellList& some) {
  std::string first = describe(cells, *some.front());
  const std::string policy = policy_of(cells, *some.front());
  const auto has_it = [&](const CellRuns& cell) { return policy_of(cells, cell) == policy; };
  if (first != policy && std::ranges::all_of(cells.all(), has_it)) first.replace(0, policy.size(), "the cell");
  return some.size() == 1 ? first : fmt::format("{}, such as {}", counted(std::ssize(some), "cell"), first);
}

}  // namespace farm::analysis
