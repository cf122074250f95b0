#include "engine/simulation/run_state.hpp"

#include <fmt/format.h>

#include <utility>

#include "engine/effects/effect.hpp"
#include "engine/model/errors.hpp"
#include "engine/simulation/scenario.hpp"
#include "engine/simulation/view.hpp"

namespace farm {

RunState::RunState(const Scenario& of_scenario, const Cluster& on_cluster, JobList jobs, Seed with_seed)
    : scenario(of_scenario),
      cluster(on_cluster),
      shapes(of_scenario.workload().shapes()),
      seed(with_seed),
      list(std::move(jobs)),
      space(cluster, shapes),
      queue(shapes),
      states(list.jobs.size()),
      lifetimes(list.jobs.size()) {
  if (list.release == Release::on_arrival && !list.jobs.empty()) now = list.jobs.front().arrival;
  effects = make_effects(*this);
  for (const auto& effect : effects) {
    if (const Gate* gate = effect->gate()) gates.push_back(gate);
  }
}

RunState::~RunState() = default;

std::string_view View::column(JobId id, std::string_view name) const {
  const WorkloadSettings& workload = state_->scenario.settings().workload;
  const Job& asked = job(id);
  if (asked.row < 0) return {};
  const Trace& trace = workload.trace ? *workload.trace : *workload.mix[asked.source].source.trace;
  const auto column = trace.extras.find(name);
  if (column == trace.extras.end()) {
    throw RunError(fmt::format("the policy reads the column \"{0}\"; add extra_columns: [{0}] beside the trace", name));
  }
  return column->second[asked.row];
}

const JobNames& View::names() const { return state_->scenario.workload().names(); }

const TenantRules& View::tenants() const { return state_->scenario.settings().tenants; }

const UsableCapacity& View::usable_capacity() const { return state_->scenario.usable_capacity(); }

}  // namespace farm
