#pragma once

#include <array>
#include <compare>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "engine/model/allocation.hpp"
#include "engine/model/job.hpp"
#include "engine/model/units.hpp"

namespace farm {

inline constexpr int most_nodes = 4'000'000;
inline constexpr int most_gpus_per_node = 4096;
inline constexpr std::int64_t most_gpus = 16'000'000;

/// All that decides which jobs a node can hold. Nodes of one type are interchangeable while empty.
struct NodeType {
  /// Consecutive GPUs of one model.
  struct Part {
    std::string model;
    int gpus = 0;
    std::uint64_t bit = 0;  ///< Stands for the model in a `Demand`. Set by the cluster.

    auto operator<=>(const Part&) const = default;
  };

  int gpus = 0;
  std::string model;
  MiB gpu_memory = unlimited;  ///< Of each GPU.
  Milli cpus = unlimited;
  MiB memory = unlimited;
  Accelerator accelerator = Accelerator::gpu;
  std::string cluster;                ///< No job spans two clusters.
  std::vector<std::string> pools;     ///< Sorted.
  std::optional<Mig> mig;             ///< If set, a share takes a MIG instance. The GPU memory must then be counted.
  std::vector<std::string> features;  ///< Sorted.
  std::int64_t weight = 1;            ///< `cons-tres` takes the nodes with the lowest first.
  std::vector<Part> mixed;  ///< All its GPUs, if they are of several models; `model` is then such as "t4+a10".

  Milli capacity() const { return gpus * one_gpu; }
  auto operator<=>(const NodeType&) const = default;
};

/// Consecutive nodes of one type, as a spec or a node list gives them.
struct NodeGroup {
  std::string name;
  int count = 1;
  NodeType type;
  double price = 0;                ///< Of one node for an hour, in any currency.
  std::vector<std::string> hosts;  ///< A name for each node, or none.
};

/// A kind of device that a cluster has, as an index. Amounts of different classes are never added up.
using DeviceClass = int;
/// The class that utilisation, fragmentation and quotas speak of: the GPUs, or the NPUs if there is nothing else.
inline constexpr DeviceClass main_class = 0;
inline constexpr int most_device_classes = 2;
template <class Value>
using ByDeviceClass = std::array<Value, most_device_classes>;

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

  Milli capacity(DeviceClass device_class) const { return capacities_[device_class]; }
  bool has_one_class() const { return has_one_class_; }
  DeviceClass class_for(Accelerator kind) const { return has_one_class_ ? main_class : static_cast<DeviceClass>(kind); }
  DeviceClass class_of(NodeId node) const { return has_one_class_ ? main_class : class_for(type_of(node).accelerator); }
  /// The devices of that kind, be they the main class or not.
  Milli capacity_of(Accelerator kind) const;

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
  bool has_one_class_ = true;
  ByDeviceClass<Milli> capacities_{};
};

/// The same pieces with their nodes' written numbers, split where those are not consecutive.
Allocation with_written_numbers(std::span<const Piece> pieces, const Cluster& cluster);

}  // namespace farm
