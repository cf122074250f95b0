#pragma once

#include <memory>
#include <span>

#include "experiments/spec/keys/common/inputs.hpp"
#include "experiments/spec/load/combinations.hpp"
#include "experiments/spec/plan.hpp"

namespace farm::experiments {

/// Makes a plan's axes, scenarios, cells and notes. Each distinct scenario is built once, to find its faults.
Plan expand_study(const Type& root, const Study& study, std::span<const ScenarioChoice> choices,
                  const std::shared_ptr<Inputs>& inputs);

}  // namespace farm::experiments
