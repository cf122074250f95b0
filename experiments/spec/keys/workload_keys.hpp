#pragma once

#include "engine/workload/inputs/settings.hpp"
#include "experiments/spec/document/value.hpp"

namespace farm::experiments {

/// The mode that a checked `workload` gives or implies.
Mode read_mode(const Value& workload);

}  // namespace farm::experiments
