#pragma once

#include <map>
#include <span>
#include <utility>
#include <vector>

#include "engine/effects/failures/failure_settings.hpp"
#include "engine/kernel/effect.hpp"

namespace farm {

/// The running jobs that hold any of these nodes, which are sorted, or that device of one. In job order.
std::vector<JobId> jobs_on(const RunState& state, std::span<const NodeId> nodes, int device);

/// Which nodes and devices are down, and keeps them withdrawn. Causes may overlap: one is up once all have ended.
///
/// A node is withdrawn as one piece with its CPUs and memory, which replaces the pieces of its failed devices.
class DownDevices {
 public:
  explicit DownDevices(const Cluster& cluster) : cluster_(cluster), node_causes_(cluster.node_count()) {}

  /// `device` may be `whole_node`, here and below.
  bool is_down(NodeId node, int device) const {
    return node_causes_[node] > 0 || device_causes_.contains({node, device});
  }
  /// How many devices are withdrawn.
  int count() const { return count_; }

  /// No job may hold it.
  void take_down(World& world, NodeId node, int device);
  void bring_up(World& world, NodeId node, int device);

 private:
  void set_withdrawn(World& world, NodeId node, int device, bool withdrawn);
  void set_failed_devices_withdrawn(World& world, NodeId node, bool withdrawn);

  const Cluster& cluster_;
  std::vector<int> node_causes_;
  std::map<std::pair<NodeId, int>, int> device_causes_;
  int count_ = 0;
};

}  // namespace farm
