#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "engine/model/cluster.hpp"

// Where differing device models could decide an answer, a spec must say how fast they are.
namespace farm {
class Scenario;
}

namespace farm::experiments {

struct BuiltScenario;

using DevicesByModel = std::map<std::string, std::int64_t>;

/// The devices of one sort on nodes that name their model.
DevicesByModel devices_by_model(std::span<const NodeGroup> groups, Accelerator sort);

/// The models of a scenario whose speeds the spec leaves open. Empty if it states them, or has no clock.
struct UnratedModels {
  std::map<Accelerator, DevicesByModel> present;
  std::vector<std::string> met_by_one_job;  ///< Several models that some drawn job can run on, or none.
};

UnratedModels unrated_models(const Scenario& scenario, bool has_measured_on);

/// Refuses drawn jobs that meet several models, and scenarios that give the same log other models.
void require_measured_on(std::span<const BuiltScenario> scenarios, std::vector<std::string>& notes);

}  // namespace farm::experiments
