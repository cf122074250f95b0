#include "experiments/runner/probe.hpp"

#include <algorithm>
#include <initializer_list>
#include <optional>
#include <string_view>
#include <utility>

#include "analysis/statistics/estimate.hpp"
#include "engine/model/errors.hpp"
#include "experiments/runner/probe_run.hpp"

namespace farm::experiments {
namespace {

bool has_any_part(const policies::ResolvedPolicy& policy, std::initializer_list<std::string_view> names) {
  return std::ranges::find_first_of(policy.part_names, names) != policy.part_names.end();
}

class CapacityProbe {
 public:
  CapacityProbe(const ProbeRuns& runs, const policies::ResolvedPolicy& policy,
                const std::function<JobList(JobList)>& keep)
      : runs_(runs), policy_(policy), keep_(keep), settings_(runs.scenario.settings().workload) {
    // Ten times a run's jobs tell the capacity three times as well as that run knows its own load.
    settings_.jobs = std::clamp<std::int64_t>(10 * settings_.jobs, shortest, longest);
    settings_.warmup = 0;
    settings_.rate = settings_.load_on = std::nullopt;
  }

  double capacity() {
    const ProbeRuns::Backlogged backlogged = keep_backlog();
    double capacity = backlogged.carried;
    if (std::isnan(capacity)) return capacity;
    const bool by_arrival = has_any_part(policy_, {"fifo"});
    const bool none_overtakes =
        has_any_part(policy_, {"conservative"}) || (by_arrival && has_any_part(policy_, {"strict"}));
    if (!none_overtakes && capacity < backlogged.ceiling) capacity = raise_by_offers(capacity);
    capacity = std::min(capacity, backlogged.ceiling);
    const bool oldest_goes_first = by_arrival && has_any_part(policy_, {"easy", "easy-sjbf"});
    return none_overtakes || oldest_goes_first ? capacity : lower_until_none_starves(capacity);
  }

 private:
  static constexpr std::int64_t shortest = 4000;
  static constexpr std::int64_t longest = 100'000;
  static constexpr double resolution = 0.02;

  Workload workload_at(double load) {
    settings_.load = load;
    return {settings_, runs_.scenario.cluster()};
  }

  /// With heavy tails a sample's own load is far from the mean, so its arrivals are spaced to make up for that.
  JobList jobs_at(double load) {
    const auto draw = [&](double mean) { return workload_at(mean).draw(runs_.options.seed); };
    if (!luck_) luck_ = std::clamp(draw(load).offered_load / load, 0.5, 2.0);
    return keep_(draw(load / *luck_));
  }

  int crowd() const { return static_cast<int>(std::min<std::int64_t>(200, settings_.jobs / 50)); }

  /// Every run fills the cluster twenty times. As far as `longest` allows, it also lasts for several long jobs.
  /// Gives the jobs of the backlog, or nothing if the cluster is too large.
  std::optional<JobList> lengthen_for_cluster() {
    constexpr std::int64_t most_jobs_to_fill = 2'000'000;
    constexpr double long_jobs = 5;
    Workload workload = workload_at(1);
    const std::int64_t running = workload.expected_jobs() - settings_.jobs;
    to_fill_ = 20 * running;
    if (to_fill_ > most_jobs_to_fill) return std::nullopt;
    while (true) {
      JobList jobs = keep_(workload.draw_backlog(runs_.options.seed, backlog()));
      tail_ = tail_of(runs_.scenario, jobs);
      const double to_last = long_jobs * tail_.long_job / tail_.mean_job * static_cast<double>(running);
      to_settle_ = std::max(to_fill_, static_cast<std::int64_t>(std::fmin(to_last, longest)));
      if (to_settle_ <= settings_.jobs) return jobs;
      settings_.jobs = std::max(to_fill_, std::min(longest, to_settle_ * 5 / 4));
      workload = workload_at(1);
    }
  }

  /// Planning for every waiting job costs the square of their number.
  int backlog() const {
    const int most = has_any_part(policy_, {"conservative", "slurm-loops"}) ? 150 : 500;
    return static_cast<int>(std::min<std::int64_t>(most, settings_.jobs / 20));
  }

  /// How many jobs bring the standard error of their total GPU time down to this share of it, if there may be so many.
  std::int64_t jobs_for_tail(double error) const {
    return static_cast<std::int64_t>(std::min(tail_.variance / (error * error), static_cast<double>(settings_.jobs)));
  }

  /// Also sets the length of the later runs.
  ProbeRuns::Backlogged keep_backlog() {
    constexpr double load_error = 0.004;
    std::optional<JobList> jobs = lengthen_for_cluster();
    if (!jobs) return {.carried = analysis::no_value};
    const std::int64_t fewest = std::max({std::int64_t{10} * backlog(), to_fill_, to_settle_ / 4, jobs_for_tail(0.1)});
    settings_.jobs = std::max({shortest, to_settle_, jobs_for_tail(0.015)});
    return runs_.keep_backlog(std::move(*jobs), static_cast<JobId>(fewest), load_error);
  }

  /// Where jobs can be overtaken, a backlog fills with those that wait longest and shuts out the rest, which
  /// understates the capacity. What an overload carries may overstate it, if favoured jobs make up for the others.
  /// So that load is offered in turn, and counts as far as every class keeps up with it.
  double raise_by_offers(double capacity) {
    constexpr double nearly_full = 0.95;
    if (capacity >= nearly_full) return capacity;
    const double carried = runs_.offer(jobs_at(1), crowd()).carried;
    if (!(carried > capacity + resolution / 2)) return capacity;
    const ProbeRuns::Offered offered = runs_.offer(jobs_at(carried), crowd());
    if (!offered.starves) fed_at_ = carried;
    return std::max(capacity, carried * offered.least_served);
  }

  /// A backlog serves any job in the end, since it stops the arrivals. Real arrivals may never leave room for a class.
  double lower_until_none_starves(double capacity) {
    // Starving that is slow enough to show in a run must show here too.
    const std::int64_t enough = std::min(longest, 3 * runs_.scenario.settings().workload.jobs);
    if (enough > settings_.jobs) {
      settings_.jobs = enough;
      fed_at_ = 0;
      luck_.reset();
    }
    double high = capacity - resolution;
    if (high <= fed_at_ || !runs_.starves(jobs_at(high), crowd())) return capacity;
    double low = fed_at_;
    while (high - low > 2 * resolution) {
      const double load = (low + high) / 2;
      (runs_.starves(jobs_at(load), crowd()) ? high : low) = load;
    }
    return (low + high) / 2;
  }

  ProbeRuns runs_;
  const policies::ResolvedPolicy& policy_;
  const std::function<JobList(JobList)>& keep_;
  WorkloadSettings settings_;
  Tail tail_;
  std::int64_t to_fill_ = 0;
  std::int64_t to_settle_ = 0;
  std::optional<double> luck_;  ///< The load of the seed's sample over the mean load.
  double fed_at_ = 0;           ///< The highest load at which no class was seen to starve.
};

}  // namespace

double probe_capacity(const Scenario& scenario, const policies::ResolvedPolicy& policy, const RunOptions& options,
                      const std::function<JobList(JobList)>& keep) {
  try {
    return CapacityProbe({scenario, policy.factory, options}, policy, keep).capacity();
  } catch (const InputError&) {
    return analysis::no_value;  // No job of the mix can load this cluster.
  }
}

}  // namespace farm::experiments
