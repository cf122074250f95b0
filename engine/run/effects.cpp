#include "engine/run/effects.hpp"

#include "engine/effects/elastic/elastic_meter.hpp"
#include "engine/effects/failures/draining.hpp"
#include "engine/effects/failures/failures.hpp"
#include "engine/effects/failures/periodic_checkpoints.hpp"
#include "engine/effects/grid/desktops.hpp"
#include "engine/effects/hardware/hardware_meters.hpp"
#include "engine/effects/hardware/repartitioning.hpp"
#include "engine/effects/hardware/sharing_slowdown.hpp"
#include "engine/effects/hardware/topology.hpp"
#include "engine/effects/power/energy_bound.hpp"
#include "engine/effects/power/energy_meter.hpp"
#include "engine/effects/power/power_budget.hpp"
#include "engine/effects/predicted_estimates.hpp"
#include "engine/effects/profiles/profiles.hpp"
#include "engine/effects/tenancy/account_limits.hpp"
#include "engine/effects/tenancy/held_jobs.hpp"
#include "engine/effects/tenancy/project_meter.hpp"
#include "engine/effects/tenancy/qos.hpp"
#include "engine/effects/tenancy/quotas.hpp"
#include "engine/run/scenario.hpp"

namespace farm {

template <class Made, class... Settings>
const Made& Effects::add(Nodes nodes, const Settings&... settings) {
  const auto& made = static_cast<const Made&>(*effects_.emplace_back(std::make_unique<Made>(state_, settings...)));
  state_.publish(made);
  tell_nodes_apart_ = tell_nodes_apart_ || nodes == Nodes::told_apart;
  return made;
}

Effects::Effects(const Scenario& scenario, RunState& state)
    : state_(state),
      is_timed_(scenario.workload().mode() != Mode::fill),
      scaling_(state, scenario.settings().hardware) {
  static constexpr FillMode fill_mode;
  const ScenarioSettings& settings = scenario.settings();
  if (!is_timed_) state.publish(fill_mode);
  state.publish(settings.tenants);
  state.publish(scenario.usable_capacity());

  if (Repartitioning::is_needed(state.cluster)) add<Repartitioning>(Nodes::told_apart);
  add_estimates(settings.workload);
  add_tenancy(scenario);
  add_elastic(scenario);
  add_hardware(scenario);
  if (settings.grid) state.publish<grid::Foresight>(add<grid::Desktops>(Nodes::told_apart, *settings.grid));
  if (settings.power) add_power(scenario);
}

void Effects::add_estimates(const WorkloadSettings& workload) {
  if (workload.estimates == Estimates::none) add<BlindEstimates>(Nodes::ignored);
  if (workload.estimates == Estimates::exact) add<ExactEstimates>(Nodes::ignored);
  if (workload.estimates == Estimates::history) add<HistoryEstimates>(Nodes::ignored);
  if (workload.estimate_noise > 1) add<NoisyEstimates>(Nodes::ignored, workload.estimate_noise);
}

void Effects::add_tenancy(const Scenario& scenario) {
  const TenantRules& rules = scenario.settings().tenants;
  if (rules.has_quotas()) add<Quotas>(Nodes::ignored, rules);
  if (!rules.qos.empty()) add<Qos>(Nodes::ignored, rules);
  if (rules.has_limits()) add<AccountLimits>(Nodes::ignored, rules);
  if (const WorkloadSettings& workload = scenario.settings().workload; HeldJobs::is_needed(workload)) {
    add<HeldJobs>(Nodes::ignored, *workload.trace, rules);
    source_ = static_cast<HeldJobs*>(effects_.back().get());
  }
  // Where nodes have prices, the cost meter tells them apart.
  if (!rules.projects.empty() && is_timed_) add<ProjectMeter>(Nodes::ignored, rules);
}

void Effects::add_elastic(const Scenario& scenario) {
  const HardwareSettings& hardware = scenario.settings().hardware;
  if (const auto& profiles = scenario.settings().profiles; profiles && is_timed_) {
    state_.publish<SpeedModel>(add<Profiles>(Nodes::told_apart, *profiles, scenario.settings().workload));
  }
  const auto* model = state_.find<SpeedModel>();
  scaling_.defer_to(model);
  state_.publish(scaling_);
  state_.restart_cost = [this](JobId job) { return scaling_.restart_cost(job); };
  const bool is_on = hardware.speeds || has_elastic_jobs(state_.shapes);
  // Placements read this, even in a fill.
  if (model == nullptr && (is_on || !hardware.measured_on.empty())) add<JobSpeeds>(Nodes::told_apart, scaling_);
  if (is_timed_ && (is_on || model != nullptr)) add<ElasticMeter>(Nodes::ignored, scaling_);
}

void Effects::add_hardware(const Scenario& scenario) {
  const HardwareSettings& hardware = scenario.settings().hardware;
  const auto& failures = hardware.failures;
  const std::size_t others = effects_.size();
  // Placements read this, even in a fill.
  if (hardware.topology) add<Topology>(Nodes::told_apart, *hardware.topology);
  if (is_timed_) {
    if (hardware.sharing_slowdown) add<SharingSlowdown>(Nodes::told_apart, *hardware.sharing_slowdown);
    if (failures) add<Failures>(Nodes::told_apart, *failures);
    if (failures && Draining::is_needed(*failures)) add<Draining>(Nodes::ignored, *failures);
    if (hardware.checkpoints) add<PeriodicCheckpoints>(Nodes::told_apart, *hardware.checkpoints, failures);
    const bool slows_jobs = effects_.size() > others || !hardware.measured_on.empty();
    if (slows_jobs) add<GoodputMeter>(Nodes::ignored);
    if (!hardware.wait_targets.empty()) add<WaitTargetMeter>(Nodes::ignored, hardware.wait_targets);
  }
  if (state_.cluster.capacity_of(Accelerator::npu) > 0) add<NpuMeter>(Nodes::ignored);
}

void Effects::add_power(const Scenario& scenario) {
  const PowerSettings& settings = *scenario.settings().power;
  const Power& power = add<Power>(Nodes::told_apart, settings, scenario.settings().hardware.models);
  add<EnergyMeter>(Nodes::told_apart, power);
  if (settings.budget) add<PowerBudget>(Nodes::told_apart, power);
  if (settings.finds_bound && is_timed_) add<EnergyBound>(Nodes::told_apart, power);
}

std::vector<Effect*> Effects::all() const {
  std::vector<Effect*> all;
  all.reserve(effects_.size());
  for (const auto& effect : effects_) all.push_back(effect.get());
  return all;
}

}  // namespace farm
