#include "experiments/runner/sweep/dry_run.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <mutex>
#include <set>

#include "analysis/statistics/readable.hpp"
#include "experiments/runner/execute/fan_out.hpp"
#include "experiments/runner/execute/resources.hpp"
#include "experiments/runner/execute/simulator.hpp"
#include "experiments/runner/store/codec.hpp"
#include "experiments/runner/sweep/resume.hpp"
#include "experiments/text/quantities.hpp"

namespace farm::experiments {
namespace {

template <class Value>
std::string shortened_list(const std::vector<Value>& values) {
  constexpr std::size_t most_shown = 12;
  if (values.size() <= most_shown) return fmt::to_string(fmt::join(values, ", "));
  return fmt::format("{}, ... {} ({} values)", fmt::join(values.begin(), values.begin() + most_shown - 1, ", "),
                     values.back(), values.size());
}

std::string describe_plan(const Plan& plan, std::size_t runs) {
  std::string text =
      fmt::format("{}: {} in {} and {}\n", plan.name, analysis::counted(runs, "run"),
                  analysis::counted(plan.cells.size(), "cell"), analysis::counted(plan.scenarios.size(), "scenario"));
  for (const Axis& axis : plan.axes) {
    text += fmt::format("  {}: {}\n", axis.key,
                        std::visit([](const auto& all) { return shortened_list(all); }, axis.values));
  }
  constexpr std::size_t most_policies = 40;
  std::set<std::string> seen;
  for (const Cell& cell : plan.cells) {
    const std::string line = fmt::format("  policy {}: {}\n", cell.policy_label, cell.policy.description);
    if (seen.insert(line).second && seen.size() <= most_policies) text += line;
  }
  if (seen.size() > most_policies) text += fmt::format("  and {} more policies\n", seen.size() - most_policies);
  return text;
}

/// Runs from all over the plan, ordered so that the first few are spread out too. One with job records comes first.
std::vector<RunId> spread_sample(const PlannedRuns& planned, const std::vector<RunId>& runs) {
  constexpr std::size_t most_samples = 100;
  constexpr double golden_fraction = 0.6180339887498949;
  std::vector<RunId> sample;
  const auto recorded =
      std::find_if(runs.begin(), runs.end(), [&](const RunId& run) { return planned.records_jobs(run); });
  if (recorded != runs.end()) sample.push_back(*recorded);
  for (std::size_t index = 0; index < std::min(most_samples, runs.size()); ++index) {
    const double place = std::fmod(0.5 + static_cast<double>(index) * golden_fraction, 1);
    sample.push_back(runs[static_cast<std::size_t>(place * static_cast<double>(runs.size()))]);
  }
  return sample;
}

struct CostSample {
  double seconds = 0;
  std::size_t finished = 0;
  std::size_t with_jobs = 0;
  double run_bytes = 0;
  double job_bytes = 0;
  std::string failure;

  void add(analysis::RunRecord record) {
    const auto size = [&] {
      codec::Encoder encoder;
      encoder(record);
      return static_cast<double>(encoder.bytes.size());
    };
    ++finished;
    if (!record.ok()) failure = record.error;
    with_jobs += record.jobs.empty() ? 0 : 1;
    const double whole = size();
    record.jobs.clear();
    run_bytes += size();
    job_bytes += whole - size();
  }
};

/// Makes trial runs for a second or two, then calls `report`. If a policy is by then deep in one decision, and so
/// cannot be stopped, the process ends after the report.
void sample_cost(const PlannedRuns& planned, const std::vector<RunId>& runs,
                 const std::function<void(const CostSample&)>& report) {
  constexpr double last_start = 1;
  constexpr double deadline = 2;
  constexpr double stuck = 2.5;
  const auto start = std::chrono::steady_clock::now();
  std::map<std::size_t, Configuration> configurations;
  const std::vector<RunRequest> tasks = planned.requests(spread_sample(planned, runs), configurations);
  std::atomic<bool> stop = false;
  Simulator simulator(tasks, 1, stop);
  CostSample sample;
  std::mutex mutex;
  const auto clock = [&] {
    return sample.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  };
  const auto work = [&](std::size_t task, int) {
    std::optional<analysis::RunRecord> record = simulator.run(tasks[task]);
    const std::lock_guard lock(mutex);
    if (record) sample.add(std::move(*record));
    if (clock() > last_start) stop = true;
  };
  const auto tick = [&] {
    const std::lock_guard lock(mutex);
    if (clock() > deadline) stop = true;
    if (sample.seconds < stuck) return;
    report(sample);
    std::_Exit(std::fflush(stdout) == 0 ? 0 : 1);
  };
  fan_out({.tasks = tasks.size(), .work = work, .tick = tick}, stop);
  report(sample);
}

std::string describe_cost(const CostSample& sample, const PlannedRuns& planned, const std::vector<RunId>& all,
                          const std::vector<RunId>& missing, int threads) {
  const auto finished = static_cast<double>(std::max<std::size_t>(sample.finished, 1));
  const auto at_once = std::min<std::size_t>(
      {static_cast<std::size_t>(threads), missing.size(), static_cast<std::size_t>(available_threads())});
  const double seconds = sample.seconds / finished * static_cast<double>(missing.size()) / static_cast<double>(at_once);
  if (sample.finished == 0) {
    return fmt::format("time: more than {} on {}; a trial run did not end within {}\ndisk: unknown\n",
                       rough_duration(seconds), analysis::counted(at_once, "thread"), rough_duration(sample.seconds));
  }
  const auto recorded =
      std::count_if(all.begin(), all.end(), [&](const RunId& run) { return planned.records_jobs(run); });
  constexpr double bytes_of_empty_file = 100e3;
  const double bytes = bytes_of_empty_file + sample.run_bytes / finished * static_cast<double>(all.size()) +
                       sample.job_bytes / static_cast<double>(std::max<std::size_t>(sample.with_jobs, 1)) *
                           static_cast<double>(recorded);
  return fmt::format("time: about {} on {}, judging by {}\ndisk: about {}, and as much again while running\n{}",
                     rough_duration(seconds), analysis::counted(at_once, "thread"),
                     analysis::counted(sample.finished, "trial run"), rough_size(bytes),
                     sample.failure.empty() ? "" : "a trial run failed: " + sample.failure + "\n");
}

}  // namespace

void print_dry_run(const Plan& plan, const SweepOptions& options) {
  const PlannedRuns planned(plan);
  const Inventory stored = survey(options.output, options.overwrite).inventory;
  if (!options.overwrite) refuse_to_drop_runs(options.output, stored, planned);
  const std::vector<RunId> runs = planned.of(options.shard);
  const std::vector<RunId> missing = missing_runs(planned, runs, stored);

  std::size_t all_runs = 0;
  for (const Cell& cell : plan.cells) all_runs += cell.replications;
  std::string text = describe_plan(plan, all_runs);
  text += fmt::format("output: {}, with {} stored and {} to make\n", options.output.string(),
                      analysis::counted(runs.size() - missing.size(), "run"), fmt::group_digits(missing.size()));
  fmt::print("{}", text);
  if (missing.empty()) return;
  sample_cost(planned, missing, [&](const CostSample& sample) {
    fmt::print("{}", describe_cost(sample, planned, runs, missing, options.threads));
  });
}

}  // namespace farm::experiments
