#include "experiments/runner/capacity/capacity_search.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "analysis/statistics/stopping.hpp"
#include "engine/metrics/usage/cost_meter.hpp"
#include "engine/model/errors.hpp"
#include "engine/run/simulate.hpp"
#include "experiments/runner/capacity/capacity_range.hpp"
#include "experiments/runner/capacity/probe.hpp"
#include "experiments/runner/capacity/run_evidence.hpp"

namespace farm::experiments {
namespace {

using analysis::Standing;

/// One load or size that was tried: whether it meets the targets, and the answer if it turns out to be the threshold.
struct Attempt {
  Standing standing = Standing::surely_misses;
  CapacityAnswer answer;
};

using Records = std::vector<analysis::RunRecord>;

/// All that a replication reports if its jobs were not worth simulating.
constexpr Quantity too_small{"too_small", "", Better::neither, "1 if the cluster rejects a job that a larger one runs"};

std::vector<double> values_of(const Records& runs, std::string_view metric) {
  std::vector<double> values;
  for (const analysis::RunRecord& run : runs) {
    if (const double value = run.metric(metric); !std::isnan(value)) values.push_back(value);
  }
  return values;
}

class CapacitySearch {
 public:
  CapacitySearch(const Scenario& base, const Cell& cell, const CapacityQuestion& question, Evaluator& evaluator)
      : cell_(cell),
        question_(question),
        evaluator_(evaluator),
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
    const Records runs = replicate(step, *scenario);
    for (const analysis::RunRecord& run : runs) {
      if (run.metric(too_small.name) == 1) return miss(Limit::rejected_jobs);
      if (!run.ok()) return miss(Limit::failed_runs, run.error);
    }
    if (is_sample) {
      RunEvidence evidence;
      for (const analysis::RunRecord& run : runs) evidence.add(run);
      result.answer.capacity = evidence.correct(capacity_of(step, *scenario), load).value;
      const bool saturated = is_saturated(load, result.answer.capacity);
      if (!question_.node_group) result.answer.capacity *= own_gpus_over_load_on(*scenario);
      if (saturated) return miss(Limit::saturation);
    }
    judge(*scenario, runs, result);
    return result;
  }

  void judge(const Scenario& scenario, const Records& runs, Attempt& result) const {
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

  Configuration configuration_at(int step, const Scenario& scenario, RunFunction run) const {
    const std::string searched = question_.node_group ? fmt::format("count of \"{}\"", *question_.node_group) : "load";
    return {.settings = with_rules(fmt::format("searched {} = {}\n{}", searched, range_->value(step), cell_.settings)),
            .label = cell_.policy_label,
            .scenario = &scenario,
            .policy = &cell_.policy,
            .seed = cell_.seed,
            .run = std::move(run)};
  }

  /// Turns a share of the cluster into the terms of `workload.load`, beside which it is shown.
  static double own_gpus_over_load_on(const Scenario& scenario) {
    const double gpus = to_gpus(scenario.cluster().capacity_of(scenario.workload().loaded_kind()));
    return gpus / scenario.settings().workload.load_on.value_or(gpus);
  }

  /// NaN if the probe fails; the runs themselves then say why.
  analysis::Estimate capacity_of(int step, const Scenario& scenario) {
    const auto [known, is_new] = capacities_.try_emplace(scenario.cluster().node_count());
    if (!is_new) return known->second;
    const int served = std::min(replications_, analysis::first_batch);
    Configuration probe = configuration_at(
        step, scenario, [&](const Scenario& at, const PolicyFactory& policy, const RunOptions& options) {
          return probe_capacity(at, policy, options, served,
                                [&](JobList jobs) { return range_->counted(at, std::move(jobs)); });
        });
    probe.settings += fmt::format("probe = capacity for {} replications\n", served);
    const RunRequest request{&probe, RunKey::probe};
    evaluator_.run({request});
    return known->second = probed_capacity(evaluator_.record(request));
  }

  Records replicate(int step, const Scenario& scenario) const {
    const Configuration configuration = configuration_at(
        step, scenario, [&](const Scenario& at, const PolicyFactory& policy, const RunOptions& options) {
          JobList jobs = range_->jobs(at, options.seed);
          RunOutput output;
          if (range_->rejects_more(at, jobs)) {
            output.add(too_small, 1);
          } else {
            output.metrics = simulate(at, std::move(jobs), policy, options).metrics;
          }
          return output;
        });
    std::vector<RunRequest> requests;
    requests.reserve(replications_);
    for (int replication = 0; replication < replications_; ++replication)
      requests.push_back({&configuration, replication});
    evaluator_.run(requests);
    Records runs;
    runs.reserve(requests.size());
    for (const RunRequest& request : requests) runs.push_back(evaluator_.record(request));
    return runs;
  }

  const Cell& cell_;
  const CapacityQuestion& question_;
  Evaluator& evaluator_;
  std::unique_ptr<CapacityRange> range_;
  int replications_;
  std::map<int, Attempt> attempts_;
  std::map<NodeId, analysis::Estimate> capacities_;  ///< By the size of the cluster, on which alone they depend.
};

}  // namespace

CapacityAnswer search_capacity(const Scenario& scenario, const Cell& cell, const CapacityQuestion& question,
                               Evaluator& evaluator) {
  return CapacitySearch(scenario, cell, question, evaluator).answer();
}

}  // namespace farm::experiments
