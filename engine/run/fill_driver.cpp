#include "engine/run/fill_driver.hpp"

#include <utility>

#include "engine/run/run.hpp"

namespace farm {

RunOutput fill_cluster(const Scenario& scenario, JobList jobs, const PolicyFactory& make_policy,
                       const RunOptions& options) {
  SimTime tick{};
  for (Submission& job : jobs.jobs) {
    job.arrival = tick++;
    job.duration = job.limit = never;
  }
  Run run(scenario, std::move(jobs), make_policy, options);
  Simulation& simulation = run.simulation();
  const RunState& state = simulation.state();
  while (state.arrivals < state.job_count() && run.advance()) {
    simulation.decide();
    while (const Waiting unplaced = state.queue.front()) simulation.drop(unplaced.job);
  }
  return run.finish();
}

}  // namespace farm
