#include "experiments/runner/capacity/capacity_search.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <map>
#include <span>

#include "analysis/statistics/stopping.hpp"
#include "engine/metrics/usage/cost_meter.hpp"
#include "engine/model/errors.hpp"
#include "experiments/runner/capacity/capacity_range.hpp"
#include "experiments/runner/execute/fan_out.hpp"

#include "engine/run/simulate.hpp"
#include "experiments/runner/capacity/probe.hpp"
#include "experiments/runner/execute/recorder.hpp"
#include "experiments/runner/execute/resources.hpp"
#include "experiments/runner/sweep/saturation.hpp"

namespace farm::experiments {
namespace {

using analysis::Standing;

/// One step of a search: how it stands, and the answer if it is the threshold.
struct Attempt {
  Standing standing = Standing::surely_misses;
  CapacityAnswer answer;
};

/// What one replication of a step gave.
struct Replicate {
  RunOutput output;
  bool rejects_more = false;
  std::string failure;
};

std::vector<double> values_of(std::span<const Replicate> runs, std::string_view metric) {
  std::vector<double> values;
  for (const Replicate& run : runs) {
    for (const MetricValue& one : run.output.metrics) {
      if (!std::isnan(one.value) && dataset_name(one.quantity->name, one.subject) == metric)
        values.push_back(one.value);
    }
  }
  return values;
}

RunEvidence evidence_of(const std::vector<Replicate>& runs) {
  RunEvidence evidence;
  for (const Replicate& run : runs) {
    evidence.add([&](std::string_view metric) { return analysis::mean_of(values_of({&run, 1}, metric)); });
  }
  return evidence;
}

class CapacitySearch {
 public:
  CapacitySearch(const Scenario& base, const Cell& cell, const CapacityQuestion& question)
      : cell_(cell),
        question_(question),
        range_(question.node_group ? range_of_sizes(base, *question.node_group) : range_of_loads(base)),
        replications_(cell.precision ? std::min(cell.replications, analysis::first_batch) : cell.replications) {}

  CapacityAnswer answer() {
    const analysis::Thresholds found = analysis::find_thresholds(range_->start(), range_->last(), [&](int step) {
      return attempts_.emplace(step, attempt(step)).first->second.standing;
    });
    CapacityAnswer answer = attempts_.at(found.meets.value_or(range_->last())).answer;
    if (!found.meets) return answer;
    answer.limit = *found.meets == 0 ? Limit::out_of_range : attempts_.at(*found.meets - 1).answer.limit;
    if (*found.meets > 0) answer.detail = attempts_.at(*found.meets - 1).answer.detail;
    answer.threshold.value = range_->value(*found.meets);
    if (replications_ > 1) {
      const double hard = range_->value(range_->hard_end(*found.may_meet));
      const double easy = range_->value(found.surely_meets.value_or(range_->last()));
      answer.threshold.low = std::min(hard, easy);
      answer.threshold.high = std::max(hard, easy);
    }
    return answer;
  }

 private:
  Attempt attempt(int step) {
    Attempt result{
        .answer = {.replications = replications_, .means = std::vector<analysis::Estimate>(question_.targets.size())}};
    const auto miss = [&](Limit limit, std::string detail = {}) {
      result.answer.limit = limit;
      result.answer.detail = std::move(detail);
      return result;
    };
    std::optional<Scenario> scenario;
    try {
      scenario = range_->scenario(step);
    } catch (const InputError& fault) {
      return question_.node_group ? miss(Limit::rejected_jobs) : miss(Limit::out_of_range, fault.what());
    }
    const bool is_sample = cell_.mode == Mode::sample;
    const double load = range_->expected_load(*scenario);
    if (is_sample && is_saturated(load, highest_speed(*scenario))) return miss(Limit::saturation);
    const std::vector<Replicate> runs = replicate(*scenario);
    for (const Replicate& run : runs) {
      if (run.rejects_more) return miss(Limit::rejected_jobs);
      if (!run.failure.empty()) return miss(Limit::failed_runs, run.failure);
    }
    if (is_sample) {
      result.answer.capacity = evidence_of(runs).correct(capacity_of(*scenario), load).value;
      if (is_saturated(load, result.answer.capacity)) return miss(Limit::saturation);
    }
    judge(*scenario, runs, result);
    return result;
  }

  void judge(const Scenario& scenario, const std::vector<Replicate>& runs, Attempt& result) const {
    CapacityAnswer& answer = result.answer;
    result.standing = Standing::surely_meets;
    for (std::size_t place = 0; place < question_.targets.size(); ++place) {
      const analysis::Target& target = question_.targets[place];
      const std::vector<double> values = values_of(runs, target.metric);
      if (values.empty())
        throw InputError(target.metric + " does not apply to these runs", {.advice = "choose another target"});
      answer.means[place] = analysis::mean_with_interval(values, target.units == "share");
      result.standing = std::min(result.standing, target.standing(answer.means[place]));
    }
    const double rejected = analysis::mean_of(values_of(runs, "jobs_rejected"));
    answer.rejected = rejected / (rejected + analysis::mean_of(values_of(runs, "jobs")));
    if (const double cost = hourly_cost(scenario.cluster()); cost > 0) answer.hourly_cost = cost;
    answer.cost_per_job = analysis::mean_of(values_of(runs, "cost_per_job"));
  }

  /// NaN if the probe fails; the runs themselves then say why.
  analysis::Estimate capacity_of(const Scenario& scenario) {
    const auto [known, is_new] = capacities_.try_emplace(scenario.cluster().node_count());
    if (!is_new) return known->second;
    analysis::Estimate& capacity = known->second;
    run_all(scenario, 1, [&](const RunOptions& options) {
      capacity = probe_capacity(scenario, cell_.policy.factory, options, std::min(replications_, analysis::first_batch),
                                [&](JobList jobs) { return range_->counted(scenario, std::move(jobs)); });
      return Replicate{};
    });
    return capacity;
  }

  std::vector<Replicate> replicate(const Scenario& scenario) const {
    return run_all(scenario, replications_, [&](const RunOptions& options) -> Replicate {
      JobList jobs = range_->jobs(scenario, options.seed);
      if (range_->rejects_more(scenario, jobs)) return {.rejects_more = true};
      return {{.metrics = simulate(scenario, std::move(jobs), cell_.policy.factory, options).metrics}};
    });
  }

  std::vector<Replicate> run_all(const Scenario& scenario, int count,
                                 const std::function<Replicate(const RunOptions&)>& run) const {
    question_.tick();
    const std::int64_t fit = available_memory(question_.threads) / scenario.bytes_per_run(false);
    std::vector<Replicate> runs(count);
    std::atomic<bool> stop = false;
    const auto work = [&](std::size_t replication, int /*worker*/) {
      try {
        runs[replication] = run({.seed = {cell_.seed, static_cast<std::uint32_t>(replication)}});
      } catch (const RunError& fault) {
        runs[replication].failure = fault.what();
      }
    };
    fan_out({.tasks = runs.size(),
             .threads = static_cast<int>(std::clamp<std::int64_t>(fit, 1, std::min(question_.threads, count))),
             .work = work,
             .tick = question_.tick},
            stop);
    return runs;
  }

  const Cell& cell_;
  const CapacityQuestion& question_;
  std::unique_ptr<CapacityRange> range_;
  int replications_;
  std::map<int, Attempt> attempts_;
  std::map<NodeId, analysis::Estimate> capacities_;  ///< By the size of the cluster, on which alone they depend.
};

}  // namespace

CapacityAnswer search_capacity(const Scenario& scenario, const Cell& cell, const CapacityQuestion& question) {
  return CapacitySearch(scenario, cell, question).answer();
}

}  // namespace farm::experiments
