#include "experiments/tune/figures.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "analysis/statistics/comparison.hpp"
#include "engine/kernel/observer.hpp"
#include "experiments/replay/job_groups.hpp"
#include "experiments/runner/execute/simulator.hpp"

namespace farm::experiments {
namespace {

constexpr double hopeless = std::numeric_limits<double>::infinity();
constexpr Quantity group_figures{"group_figures", "", Better::neither,
                                 "For each limit and each of its users or projects: its jobs, then its figure"};

class GroupMeter final : public Observer {
 public:
  GroupMeter(const Goal& goal, const JobNames& names) : goal_(goal), names_(names) {}

  void report(const RunState& state, RunOutput& /*output*/) override {
    for (const TuningLimit& limit : goal_.limits) {
      if (limit.scope == TuningLimit::Scope::all_jobs) continue;
      auto outputs = metrics_by_group(state, [&](JobId id) -> std::optional<std::string_view> {
        const Job& job = state.job(id);
        return limit.scope == TuningLimit::Scope::user ? names_.users[job.user] : names_.projects[job.project];
      });
      for (NameId group = 1; group < limit.groups.size(); ++group) {
        const RunOutput& output = outputs[limit.groups[group]];
        points.push_back(static_cast<float>(output.metric("jobs")));
        points.push_back(static_cast<float>(output.metric(limit.metric.name)));
      }
    }
  }

  std::vector<float> points;

 private:
  const Goal& goal_;
  const JobNames& names_;
};

/// A mean over runs, weighted by their jobs.
struct JobWeightedMean {
  double jobs = 0;
  double sum = 0;

  void add(const Figures::Group& run) {
    if (std::isnan(run.value)) return;
    jobs += run.jobs;
    sum += double{run.jobs} * run.value;
  }
  double mean() const { return sum / jobs; }
};

struct GroupMeans {
  JobWeightedMean tuned;
  JobWeightedMean current;

  void add(std::span<const PairedFigures> runs, std::size_t limit, std::size_t group) {
    for (const PairedFigures& run : runs) {
      tuned.add(run.tuned->limited[limit].groups[group]);
      current.add(run.current->limited[limit].groups[group]);
    }
  }
};

double share_of_bound(double amount, double bound) { return amount / (bound == 0 ? 1 : std::abs(bound)); }

LimitCheck check_all_jobs(const TuningLimit& limit, std::size_t place, std::span<const PairedFigures> runs) {
  std::vector<double> tuned;
  std::vector<double> current;
  std::vector<double> beyond;
  for (const PairedFigures& run : runs) {
    const double own = run.tuned->limited[place].value;
    const double other = run.current->limited[place].value;
    if (std::isnan(own) || std::isnan(other)) continue;
    tuned.push_back(own);
    current.push_back(other);
    beyond.push_back(limit.metric.sign() * (own - limit.amount * (limit.is_factor ? other : 1)));
  }
  if (beyond.empty()) return {};
  LimitCheck check{.current = analysis::mean_of(current), .tuned = analysis::mean_of(tuned)};
  check.bound = limit.amount * (limit.is_factor ? check.current : 1);
  check.excess = share_of_bound(analysis::mean_of(beyond), check.bound);
  if (beyond.size() > 1) check.spread = share_of_bound(std::sqrt(analysis::variance_of(beyond)), check.bound);
  return check;
}

/// The ratio for a handful of jobs, or to a wait of next to nothing, is noise. So small groups are judged together,
/// and a factor applies to at least a tenth of the figure for all jobs.
LimitCheck check_groups(const TuningLimit& limit, std::size_t place, std::span<const PairedFigures> runs) {
  constexpr double fewest_jobs = 30;
  const double least_figure = check_all_jobs(limit, place, runs).current / 10;
  LimitCheck worst;
  const auto judge = [&](const std::string& name, const GroupMeans& means) {
    LimitCheck check{.group = name, .current = means.current.mean(), .tuned = means.tuned.mean()};
    check.bound = limit.amount * (limit.is_factor ? std::max(check.current, least_figure) : 1);
    check.excess = share_of_bound(check.tuned - check.bound, check.bound);
    if (!std::isnan(check.excess) && (worst.group.empty() || check.excess > worst.excess)) worst = check;
  };
  GroupMeans small;
  for (NameId group = 1; group < limit.groups.size(); ++group) {
    GroupMeans means;
    means.add(runs, place, group - 1);
    if (means.current.jobs >= fewest_jobs) {
      judge(limit.groups[group], means);
    } else {
      small.add(runs, place, group - 1);
    }
  }
  if (small.current.jobs >= fewest_jobs || worst.group.empty()) judge("those with few jobs", small);
  return worst;
}

/// Rejected and killed jobs leave room for the others, which flatters most metrics.
double share_of_jobs_given_up(std::span<const PairedFigures> runs) {
  const auto count = [](double jobs) { return std::fmax(jobs, 0); };
  double jobs = 0;
  double killed = 0;
  double rejected = 0;
  for (const auto& [tuned, current] : runs) {
    jobs += count(current->jobs);
    killed += count(tuned->killed) - count(current->killed);
    rejected += count(tuned->rejected) - count(current->rejected);
  }
  return (count(killed - analysis::tolerated_kills * jobs) + count(rejected)) / std::max(jobs, 1.0);
}

}  // namespace

Figures::Figures(const analysis::RunRecord& record, const Goal& goal)
    : error(record.ok() ? "" : record.status + ": " + record.error),
      metric(record.metric(goal.metric.name)),
      jobs(record.metric("jobs")),
      killed(record.metric("jobs_killed")),
      rejected(record.metric("jobs_rejected")) {
  if (!record.ok()) return;
  std::size_t next = 0;
  for (const TuningLimit& limit : goal.limits) {
    Limited& own = limited.emplace_back(Limited{.value = record.metric(limit.metric.name)});
    for (NameId group = 1; group < limit.groups.size(); ++group, next += 2) {
      own.groups.push_back({record.series.at(0).at(next), record.series.at(0).at(next + 1)});
    }
  }
}

Configuration trial_of(Configuration configuration, const Goal& goal) {
  configuration.settings += "trial = tune\n";
  for (const TuningLimit& limit : goal.limits) {
    if (limit.scope != TuningLimit::Scope::all_jobs) configuration.settings += "measure = " + limit.name() + "\n";
  }
  configuration.run = [&goal](const Scenario& scenario, const PolicyFactory& policy, RunOptions options) {
    GroupMeter meter(goal, scenario.workload().names());
    options.observers.push_back(&meter);
    options.observers_ignore_nodes = true;
    RunOutput output = simulate_with_own_metrics(scenario, policy, options);
    output.histograms.clear();
    output.series = {{&group_figures, std::move(meter.points)}};
    return output;
  };
  return configuration;
}

LimitCheck check_limit(const Goal& goal, std::size_t limit, std::span<const PairedFigures> runs) {
  const TuningLimit& asked = goal.limits[limit];
  return asked.scope == TuningLimit::Scope::all_jobs ? check_all_jobs(asked, limit, runs)
                                                     : check_groups(asked, limit, runs);
}

Score score_of(const Goal& goal, const Scoring& scoring, std::span<const PairedFigures> runs) {
  constexpr double least_ratio = 1e-3;  // One run without waits must not outweigh all the others.
  std::vector<double> changes;
  for (const auto& [tuned, current] : runs) {
    if (!tuned->error.empty()) return {hopeless, hopeless};
    if (std::isnan(current->metric)) continue;
    if (std::isnan(tuned->metric)) return {hopeless, hopeless};
    changes.push_back(scoring.uses_ratios ? std::log(std::max(tuned->metric / current->metric, least_ratio))
                                          : tuned->metric - current->metric);
  }
  Score score{.violation = share_of_jobs_given_up(runs),
              .loss = changes.empty() ? 0 : goal.metric.sign() * analysis::mean_of(changes)};
  for (std::size_t limit = 0; limit < goal.limits.size(); ++limit) {
    const LimitCheck check = check_limit(goal, limit, runs);
    score.violation += std::max(check.excess + scoring.caution * check.spread, 0.0);
  }
  return score;
}

}  // namespace farm::experiments
