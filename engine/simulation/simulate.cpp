#include "engine/simulation/simulate.hpp"

#include <xxhash.h>

#include <optional>
#include <utility>

#include "engine/metrics/meters.hpp"
#include "engine/simulation/node_order.hpp"
#include "engine/simulation/scenario.hpp"
#include "engine/simulation/simulation.hpp"

namespace farm {

RunOutput simulate(const Scenario& scenario, const PolicyFactory& make_policy, const RunOptions& options) {
  return simulate(scenario, scenario.workload().draw(options.seed), make_policy, options);
}

RunOutput simulate(const Scenario& scenario, JobList jobs, const PolicyFactory& make_policy,
                   const RunOptions& options) {
  std::optional<Cluster> reordered;
  if (scenario.settings().shuffle_nodes) reordered = shuffled_cluster(scenario, options.seed);
  RunState state(scenario, reordered ? *reordered : scenario.cluster(), std::move(jobs), options.seed);

  const Meters meters(state, options.record_jobs);
  std::vector<Observer*> observers = meters.observers();
  observers.insert(observers.end(), options.observers.begin(), options.observers.end());
  RunOutput output = Simulation(state, make_policy, std::move(observers)).run(options.cancel);
  meters.report_jobs(state, output);
  output.fingerprint = XXH3_64bits(state.lifetimes.data(), state.lifetimes.size() * sizeof(Lifetime));
  return output;
}

}  // namespace farm
