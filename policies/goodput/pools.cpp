#include "policies/goodput/pools.hpp"

#include <algorithm>
#include <map>
#include <string>

namespace farm::policies {
namespace {

/// A host's resources go with the GPUs in proportion. A job with none counts as having one.
std::int64_t host_share(std::int64_t total, const Request& request, int gpus) {
  return total * std::max(gpus, 1) / std::max(request.devices(), 1);
}

}  // namespace

Pools::Pools(const Cluster& cluster) : cluster_(cluster), free_(cluster.node_count()) {
  std::map<NodeType, int> places;
  for (NodeType type : cluster.types()) {
    type.cpus = type.memory = 0;
    const auto [place, is_new] = places.emplace(type, size());
    if (is_new) pools_.push_back({.type = static_cast<TypeId>(by_type_.size()), .node_gpus = type.gpus});
    by_type_.push_back(place->second);
  }
  for (NodeId node = 0; node < cluster.node_count(); ++node) pools_[pool_of(node)].nodes.push_back(node);
}

int Pools::room_in(const Free& free, const Request& request) {
  if (request.cpus == 0 && request.memory == 0) return free.gpus;
  int gpus = free.gpus;
  while (gpus > 0 && (host_share(request.cpus, request, gpus) > free.cpus ||
                      host_share(request.memory, request, gpus) > free.memory)) {
    --gpus;
  }
  return gpus;
}

int Pools::most_for(const Shape& shape, int pool) const {
  int most = 0;
  for (const TypeId id : shape.eligible) {
    const NodeType& type = cluster_.types()[id];
    if (by_type_[id] == pool)
      most += cluster_.count_of(id) * room_in({type.gpus, type.cpus, type.memory}, shape.request);
  }
  return most;
}

std::vector<int> Pools::begin_plan(const Space& space) {
  std::vector<int> idle(pools_.size());
  for (NodeId node = 0; node < cluster_.node_count(); ++node) {
    const FreeNode& free = space.node(node);
    free_[node] = {free.idle, free.cpus, free.memory};
    idle[pool_of(node)] += free.idle;
  }
  return idle;
}

void Pools::release(const Space& space, const Allocation& allocation) {
  for (const Piece& piece : allocation) {
    for (NodeId node = piece.node; node < piece.node + piece.nodes; ++node) {
      const NodeType& type = cluster_.type_of(node);
      Free& free = free_[node];
      free = {free.gpus + piece.device_count, free.cpus + piece.cpus, free.memory + piece.memory};
      // Such a space reports nothing free on a node whose GPUs one job holds.
      if (space.idle_means_empty() && free.gpus == type.gpus) free = {type.gpus, type.cpus, type.memory};
    }
  }
}

void Pools::change(NodeId node, const Request& request, int gpus, int sign) {
  Free& free = free_[node];
  free.gpus += sign * gpus;
  free.cpus += sign * host_share(request.cpus, request, gpus);
  free.memory += sign * host_share(request.memory, request, gpus);
}

std::vector<NodeGpus> Pools::take_from(const std::vector<NodeId>& nodes, const Shape& shape, int gpus, Fit fit) {
  std::vector<NodeGpus> taken;
  for (int left = gpus; left > 0;) {
    NodeGpus best{0, 0};
    const int ideal = fit == Fit::tightest ? left : most_gpus_per_node;
    for (const NodeId node : nodes) {
      const int room = room_in(free_[node], shape.request);
      if (best.gpus < ideal ? room > best.gpus : room >= ideal && room < best.gpus) best = {node, room};
      if (best.gpus == ideal) break;
    }
    if (best.gpus == 0) {
      for (const NodeGpus& part : taken) change(part.node, shape.request, part.gpus, +1);
      return {};
    }
    best.gpus = std::min(best.gpus, left);
    change(best.node, shape.request, best.gpus, -1);
    taken.push_back(best);
    left -= best.gpus;
  }
  return taken;
}

std::vector<NodeGpus> Pools::take_anywhere(const Shape& shape, int gpus) {
  std::map<std::string, std::vector<NodeId>> by_cluster;
  for (NodeId node = 0; node < cluster_.node_count(); ++node) {
    if (!std::ranges::binary_search(shape.eligible, cluster_.type_id(node))) continue;
    if (gpus > 0) {
      by_cluster[cluster_.type_of(node).cluster].push_back(node);
    } else if (free_[node].cpus >= shape.request.cpus && free_[node].memory >= shape.request.memory) {
      change(node, shape.request, 0, -1);
      return {{node, 0}};
    }
  }
  for (const auto& [name, nodes] : by_cluster) {
    if (auto taken = take_from(nodes, shape, gpus, Fit::tightest); !taken.empty()) return taken;
  }
  return {};
}

}  // namespace farm::policies
