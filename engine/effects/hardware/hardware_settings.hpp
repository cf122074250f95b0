#pragma once

#include <array>
#include <chrono>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/effects/failures/failure_settings.hpp"
#include "engine/effects/hardware/device_models.hpp"

// What a spec says of its hardware beyond the nodes' sizes. Each part is off unless it is set.
namespace farm {

struct SpeedSettings;

/// A setting that jobs of some classes have a value of their own for.
template <class Value>
struct ByClass {
  Value usual{};
  std::map<std::string, Value> classes;

  const Value& of(const std::string& job_class) const {
    const auto own = classes.find(job_class);
    return own == classes.end() ? usual : own->second;
  }
};

/// How many times as long a job runs when it needlessly spans nodes, racks and switch groups.
using SpreadSlowdown = std::array<double, 3>;

struct TopologySettings {
  /// Sizes in node order, of which the last repeats. With none, there is one rack, or one group.
  std::vector<int> nodes_per_rack;
  std::vector<int> racks_per_group;
  ByClass<SpreadSlowdown> slowdown{{1.15, 1.15, 1.9}};
};

struct HardwareSettings {
  DeviceModels models;
  /// By place in the mix, or one for a trace: the model on which run times were measured. Empty for none.
  std::vector<std::string> measured_on;
  /// How many times as long a job runs beside one other on its device.
  std::optional<ByClass<double>> sharing_slowdown;
  std::optional<TopologySettings> topology;
  std::optional<FailureSettings> failures;
  std::optional<CheckpointSettings> checkpoints;
  /// As `measured_on`: the longest that inference jobs should wait.
  std::vector<std::optional<SimTime>> wait_targets;
  std::shared_ptr<const SpeedSettings> speeds;  ///< Null if speed is in proportion to GPUs.
  SimTime resize_cost = std::chrono::seconds{30};
};

}  // namespace farm
