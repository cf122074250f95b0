#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/model/units.hpp"
#include "engine/workload/distributions/distribution.hpp"

// What a spec says of faults, downtime and checkpoints.
namespace farm {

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

}  // namespace farm
