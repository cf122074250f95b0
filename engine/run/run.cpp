#include "engine/run/run.hpp"

#include <xxhash.h>

#include <utility>

#include "engine/run/meters.hpp"
#include "engine/run/node_order.hpp"
#include "engine/run/opening.hpp"
#include "engine/run/scenario.hpp"

namespace farm {
namespace {

RunState& published(const StartingState* start, RunState& state) {
  if (start != nullptr) state.publish(*start);
  return state;
}

}  // namespace

Run::Run(const Scenario& scenario, JobList jobs, const PolicyFactory& make_policy, const RunOptions& options)
    : cancel_(options.cancel != nullptr ? *options.cancel : never_cancelled),
      shuffled_(scenario.settings().shuffle_nodes ? std::optional(shuffled_cluster(scenario, options.seed))
                                                  : std::nullopt),
      state_(shuffled_ ? *shuffled_ : scenario.cluster(), scenario.workload().shapes(), scenario.workload().texts(),
             options.seed, std::move(jobs.jobs)),
      effects_(scenario, state_),
      meters_(make_meters(scenario, state_, jobs.totals, options.record_jobs)),
      simulation_(published(jobs.start, state_), parts(make_policy, options)) {
  if (jobs.start != nullptr) lead_up_to(*jobs.start, simulation_);
}

Simulation::Parts Run::parts(const PolicyFactory& make_policy, const RunOptions& options) {
  std::vector<Observer*> observers;
  observers.reserve(meters_.size() + options.observers.size());
  for (const auto& meter : meters_) observers.push_back(meter.get());
  observers.insert(observers.end(), options.observers.begin(), options.observers.end());
  const bool observers_tell_nodes_apart =
      meters_.size() > 1 || (!options.observers.empty() && !options.observers_ignore_nodes);
  JobSource* const source = options.source != nullptr ? options.source : effects_.source();
  return {.source = source != nullptr ? *source : timed_arrivals_,
          .effects = effects_.all(),
          .observers = std::move(observers),
          .tell_nodes_apart = observers_tell_nodes_apart || effects_.tell_nodes_apart(),
          .make_policy = make_policy};
}

RunOutput Run::finish() {
  RunOutput output;
  simulation_.finish(output);
  output.fingerprint = XXH3_64bits(state_.lifetimes.data(), state_.lifetimes.size() * sizeof(Lifetime));
  return output;
}

}  // namespace farm
