#include "engine/effects/effect.hpp"

#include "engine/effects/grid/desktops.hpp"
#include "engine/effects/hardware.hpp"
#include "engine/effects/power/power_effects.hpp"
#include "engine/effects/predicted_estimates.hpp"
#include "engine/effects/project_meter.hpp"
#include "engine/effects/qos.hpp"
#include "engine/effects/quotas.hpp"
#include "engine/effects/repartitioning.hpp"
#include "engine/simulation/scenario.hpp"

namespace farm {

std::vector<std::unique_ptr<Effect>> make_effects(const RunState& state) {
  std::vector<std::unique_ptr<Effect>> effects;
  const ScenarioSettings& settings = state.scenario.settings();
  const bool has_clock = state.has_clock();
  if (Repartitioning::is_needed(state.cluster)) effects.push_back(std::make_unique<Repartitioning>(state));
  add_estimate_effects(state, effects);
  if (settings.tenants.has_quotas()) effects.push_back(std::make_unique<Quotas>(state));
  if (!settings.tenants.qos.empty()) effects.push_back(std::make_unique<Qos>(state));
  if (!settings.tenants.projects.empty() && has_clock) effects.push_back(std::make_unique<ProjectMeter>(state));
  add_hardware_effects(state, effects);
  if (settings.grid) effects.push_back(std::make_unique<grid::Desktops>(state));
  add_power_effects(state, effects);
  return effects;
}

}  // namespace farm
