#pragma once

#include <algorithm>
#include <vector>

#include "engine/effects/hardware/device_models.hpp"
#include "engine/effects/power/power_settings.hpp"
#include "engine/model/random.hpp"

namespace farm {

/// What the GPUs and CPUs of one replication draw, and how fast the GPUs are. A span is the watts between idle and
/// maximum. Jobs are not pinned to CPU packages, so a node's count as one chip.
struct Chips {
  double idle_watts = 0;          ///< Of the whole cluster.
  std::vector<double> cpu_spans;  ///< By node.
  std::vector<double> gpu_spans;  ///< By device, as are the rest.
  std::vector<double> headroom;   ///< The watts between idle and the cap. Empty without one.
  std::vector<double> times;      ///< How many times as long a job of sensitivity 1 takes. Empty if all are 1.

  /// What a GPU draws above idle while such a job holds all of it.
  double gpu_watts(DeviceId device, const JobProfile& profile) const {
    const double demand = gpu_spans[device] * profile.gpu_intensity;
    return headroom.empty() ? demand : std::min(demand, headroom[device]);
  }
  /// How many times as long such a job takes on a GPU, under its cap.
  double time_on(DeviceId device, const JobProfile& profile) const;
};

struct DrawnChips {
  Chips actual;
  Chips predicted;  ///< As policies believe them to be.
};

/// Every node with GPUs must be of a model with known watts.
DrawnChips draw_chips(const PowerSettings& settings, const DeviceModels& models, const Cluster& cluster, Seed seed);

}  // namespace farm
