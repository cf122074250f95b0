#pragma once

#include <compare>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "engine/model/mig.hpp"
#include "engine/model/request.hpp"
#include "engine/model/units.hpp"

namespace farm {

inline constexpr int most_nodes = 4'000'000;
inline constexpr int most_gpus_per_node = 4096;
inline constexpr std::int64_t most_gpus = 16'000'000;

/// All that decides which jobs a node can hold. Nodes of one type are interchangeable while empty.
struct NodeType {
  int gpus = 0;
  std::string model;
  MiB gpu_memory = unlimited;  ///< Of each GPU.
  Milli cpus = unlimited;
  MiB memory = unlimited;
  Accelerator accelerator = Accelerator::gpu;
  std::string cluster;             ///< No job spans two clusters.
  std::vector<std::string> pools;  ///< Sorted.
  std::optional<Mig> mig;          ///< If set, a share takes a MIG instance. The GPU memory must then be counted.

  Milli capacity() const { return gpus * one_gpu; }
  auto operator<=>(const NodeType&) const = default;
};

/// Consecutive nodes of one type, as a spec or a node list gives them.
struct NodeGroup {
  std::string name;
  int count = 1;
  NodeType type;
  double price = 0;  ///< Of one node for an hour, in any currency.
};

using TypeId = std::int32_t;
using DeviceId = std::int32_t;  ///< A GPU's number in the whole cluster, node by node.

/// The nodes of a run, numbered in the order of their groups.
class Cluster {
 public:
  /// Throws InputError if there are no GPUs, or more nodes or GPUs than the limits above. Types are numbered as
  /// they first appear, or with `sorts_types` in an order that does not depend on that of the groups, GPUs first.
  explicit Cluster(std::vector<NodeGroup> groups, bool sorts_types = false);

  /// The same nodes, types and groups, with node `order[i]` in place i.
  Cluster reordered(std::span<const NodeId> order) const;

  NodeId node_count() const { return static_cast<NodeId>(nodes_.size()); }
  DeviceId device_count() const { return device_count_; }
  Milli capacity() const { return device_count_ * one_gpu; }

  const std::vector<NodeGroup>& groups() const { return groups_; }
  const std::vector<NodeType>& types() const { return types_; }
  int count_of(TypeId type) const { return counts_[type]; }

  TypeId type_id(NodeId node) const { return nodes_[node].type; }
  const NodeType& type_of(NodeId node) const { return types_[type_id(node)]; }
  int group_id(NodeId node) const { return nodes_[node].group; }
  DeviceId first_device(NodeId node) const { return nodes_[node].first_device; }
  /// The node's number in the order of the groups, by which users know it however the nodes are reordered.
  NodeId written_number(NodeId node) const { return nodes_[node].written_number; }
  /// The nodes by their written numbers.
  std::vector<NodeId> in_written_order() const;

  /// Consecutive nodes of one type.
  struct Stretch {
    NodeId first;
    int count;
    TypeId type;
  };
  /// The fewest stretches that cover the nodes, in order.
  const std::vector<Stretch>& stretches() const { return stretches_; }

 private:
  struct Node {
    TypeId type;
    int group;
    DeviceId first_device;
    NodeId written_number;
  };

  void number_devices();

  std::vector<NodeGroup> groups_;
  std::vector<NodeType> types_;
  std::vector<int> counts_;
  std::vector<Node> nodes_;
  std::vector<Stretch> stretches_;
  DeviceId device_count_ = 0;
};

}  // namespace farm
