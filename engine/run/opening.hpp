#pragma once

#include "engine/kernel/simulation.hpp"
#include "engine/model/starting_state.hpp"

namespace farm {

/// Brings a new simulation to the brink of its starting state, with no decision by the policy. Its next `advance` goes
/// to the opening time.
void lead_up_to(const StartingState& start, Simulation& simulation);

}  // namespace farm
