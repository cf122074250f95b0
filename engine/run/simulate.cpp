#include "engine/run/simulate.hpp"

#include <utility>

#include "engine/run/fill_driver.hpp"
#include "engine/run/run.hpp"
#include "engine/run/scenario.hpp"

namespace farm {

RunOutput simulate(const Scenario& scenario, const PolicyFactory& make_policy, const RunOptions& options) {
  return simulate(scenario, scenario.workload().draw(options.seed), make_policy, options);
}

RunOutput simulate(const Scenario& scenario, JobList jobs, const PolicyFactory& make_policy,
                   const RunOptions& options) {
  if (scenario.workload().mode() == Mode::fill) return fill_cluster(scenario, std::move(jobs), make_policy, options);
  Run run(scenario, std::move(jobs), make_policy, options);
  run.run_to_end();
  return run.finish();
}

}  // namespace farm
