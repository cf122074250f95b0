#pragma once

#include <array>
#include <chrono>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/effects/device_models.hpp"
#include "engine/workload/distribution.hpp"

// What a spec says of its hardware beyond the nodes' sizes. Each part is off unless it is set.
namespace farm {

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

inline constexpr int whole_node = -1;  ///< In place of a device's number.

/// A time for which some nodes, or one device of each, are down.
struct Outage {
  SimTime start{};  ///< After the run's first arrival.
  SimTime duration{};
  SimTime every{};    ///< From one start to the next; 0 for once.
  std::string group;  ///< Nodes are counted within the node group of this name, or else in the cluster.
  NodeId first = 0;
  std::optional<int> count = 1;  ///< Unset for all from `first` on.
  int device = whole_node;
  bool is_drained = false;  ///< Jobs whose estimates run into it wait. Only for downtime of the whole cluster.
};

/// Faults as they happened.
struct FaultTrace {
  std::vector<Outage> faults;
  /// If not 0, the faults are of so many nodes of another cluster, which each replication deals out to its own.
  int foreign_nodes = 0;
  bool on_trace_clock = false;  ///< The starts count from time 0 of the jobs' trace, not from the first arrival.

  /// From the first fault's start to the last one's.
  SimTime span() const;
};

struct FailureSettings {
  double node_rate = 0;    ///< Faults a second, of each node that is up.
  double device_rate = 0;  ///< The same of each device.
  Distribution repair = measured_repair_times();
  std::optional<Distribution> node_factor;  ///< Scales each node's rates, and is scaled to a mean of 1.
  std::shared_ptr<const FaultTrace> trace;
  std::vector<Outage> downtime;  ///< Announced, so that jobs save their work first.
  SimTime restart = std::chrono::minutes{10};

  /// Those of the 584 faults in the InfiniteHBD trace, in seconds.
  static Distribution measured_repair_times();
};

struct CheckpointSettings {
  std::optional<SimTime> interval;  ///< Of work; unset gives each job Young's, and 0 none.
  SimTime cost = std::chrono::minutes{5};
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
};

}  // namespace farm
