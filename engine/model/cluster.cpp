#include "engine/model/cluster.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include "engine/model/errors.hpp"
#include "engine/model/model_names.hpp"

namespace farm {
namespace {

void check_size(const std::vector<NodeGroup>& groups) {
  std::int64_t nodes = 0;
  std::int64_t gpus = 0;
  for (const NodeGroup& group : groups) {
    if (group.type.gpus > most_gpus_per_node) {
      throw InputError(fmt::format("a node has {} GPUs, and the limit is {}", group.type.gpus, most_gpus_per_node),
                       {.key = "cluster", .advice = "for a flat pool of N GPUs, write {count: N, gpus: 1}"});
    }
    nodes += group.count;
    gpus += std::int64_t{group.count} * group.type.gpus;
  }
  if (nodes > most_nodes || gpus > most_gpus) {
    throw InputError(fmt::format("the cluster has {} nodes and {} GPUs, and the limits are {} and {}", nodes, gpus,
                                 most_nodes, most_gpus),
                     {.key = "cluster", .advice = "scale the cluster and its workload down together"});
  }
  if (gpus == 0) {
    const char* advice = nodes == 0 ? "give it nodes, such as nodes: [{count: 4, gpus: 8}]"
                                    : "farm cannot simulate a cluster of CPUs alone; if its nodes have GPUs, state "
                                      "them with gpus, or with Gres in Slurm's files";
    throw InputError("the cluster has no GPUs", {.key = "cluster", .advice = advice});
  }
}

void number_mixed_models(std::vector<NodeType>& types) {
  std::map<std::string, std::size_t> numbers;
  for (NodeType& type : types) {
    for (NodeType::Part& part : type.mixed) {
      const std::size_t number = numbers.try_emplace(model_key(part.model), numbers.size()).first->second;
      if (number >= devices_per_bank || type.gpus > devices_per_bank) {
        throw InputError(
            fmt::format("nodes with several GPU models may have at most {0} GPUs each, and {0} models in all",
                        devices_per_bank),
            {.key = "cluster"});
      }
      part.bit = std::uint64_t{1} << number;
    }
  }
}

}  // namespace

Cluster::Cluster(std::vector<NodeGroup> groups, bool sorts_types) : groups_(std::move(groups)) {
  check_size(groups_);
  std::map<NodeType, TypeId> ids;
  for (const NodeGroup& group : groups_) {
    if (group.count > 0 && ids.emplace(group.type, 0).second) types_.push_back(group.type);
  }
  if (sorts_types) {
    std::ranges::sort(types_, {}, [](const NodeType& type) { return std::tie(type.accelerator, type); });
  }
  for (TypeId id = 0; id < std::ssize(types_); ++id) ids[types_[id]] = id;
  counts_.resize(types_.size());
  for (int index = 0; index < std::ssize(groups_); ++index) {
    const NodeGroup& group = groups_[index];
    if (group.count == 0) continue;
    const TypeId type = ids[group.type];
    counts_[type] += group.count;
    for (int left = group.count; left > 0; --left) {
      nodes_.push_back({.type = type, .group = index, .written_number = node_count()});
    }
  }
  number_mixed_models(types_);
  number_devices();
  has_one_class_ = capacity_of(Accelerator::gpu) == 0 || capacity_of(Accelerator::npu) == 0;
  for (const Accelerator kind : {Accelerator::gpu, Accelerator::npu}) capacities_[class_for(kind)] += capacity_of(kind);
}

Milli Cluster::capacity_of(Accelerator kind) const {
  Milli total = 0;
  for (TypeId id = 0; id < std::ssize(types_); ++id) {
    if (types_[id].accelerator == kind) total += counts_[id] * types_[id].capacity();
  }
  return total;
}

std::vector<NodeId> Cluster::in_written_order() const {
  std::vector<NodeId> nodes(nodes_.size());
  for (NodeId node = 0; node < node_count(); ++node) nodes[written_number(node)] = node;
  return nodes;
}

Cluster Cluster::reordered(std::span<const NodeId> order) const {
  Cluster result = *this;
  for (NodeId node = 0; node < node_count(); ++node) result.nodes_[node] = nodes_[order[node]];
  result.number_devices();
  return result;
}

void Cluster::number_devices() {
  device_count_ = 0;
  stretches_.clear();
  for (NodeId id = 0; id < node_count(); ++id) {
    Node& node = nodes_[id];
    node.first_device = device_count_;
    device_count_ += types_[node.type].gpus;
    if (stretches_.empty() || stretches_.back().type != node.type) stretches_.push_back({id, 0, node.type});
    ++stretches_.back().count;
  }
}

Allocation with_written_numbers(std::span<const Piece> pieces, const Cluster& cluster) {
  Allocation written;
  for (const Piece& piece : pieces) {
    for (NodeId node = piece.node; node < piece.node + piece.nodes; ++node) {
      const NodeId number = cluster.written_number(node);
      if (node == piece.node || number != written.back().node + written.back().nodes) {
        written.push_back(piece);
        written.back().node = number;
        written.back().nodes = 0;
      }
      ++written.back().nodes;
    }
  }
  return written;
}

}  // namespace farm
