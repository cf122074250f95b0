#pragma once

#include "engine/effects/hardware/hardware_settings.hpp"
#include "engine/model/cluster.hpp"
#include "engine/workload/inputs/settings.hpp"

namespace farm {

/// Applies `hardware.speeds` to the workload's traces: steps become run times, and each job is kept off the models on
/// which it has no speed. Throws InputError for steps that the table cannot turn into a time.
void rate_traces(WorkloadSettings& workload, const HardwareSettings& hardware);

/// Throws InputError if a class of these has rows in `hardware.speeds`, but none for some model of the cluster.
void check_speeds(const HardwareSettings& hardware, const Cluster& cluster, const Names& classes);

}  // namespace farm
