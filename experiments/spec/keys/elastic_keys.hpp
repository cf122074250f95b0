#pragma once

#include <memory>

#include "engine/effects/elastic/speed_table.hpp"
#include "experiments/spec/keys/common/inputs.hpp"

namespace farm::experiments {

/// Reads `hardware.speeds`; null if it is not set.
std::shared_ptr<const SpeedSettings> read_speed_settings(const Value& map, Inputs& inputs);

}  // namespace farm::experiments
