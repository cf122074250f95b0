#include "engine/effects/hardware/topology.hpp"

#include <utility>

namespace farm {
namespace {

/// Where the domains lie in this run's node order, which keeps the nodes of each together.
Domains as_ordered(const Domains& written, const Cluster& cluster) {
  std::vector<NodeId> bounds{0};
  while (bounds.back() < cluster.node_count()) {
    const int domain = written.of(cluster.written_number(bounds.back()));
    bounds.push_back(bounds.back() + written.end(domain) - written.first(domain));
  }
  return Domains(std::move(bounds));
}

std::int64_t fewest_nodes(const Request& request, const NodeType& type) {
  if (request.workers == 0) return request.gpus == 0 ? 1 : (request.gpus + type.capacity() - 1) / type.capacity();
  const Demand worker = part_of(request, 1, request.workers);
  const std::int64_t room = std::min(worker.room_on_idle(type, type.gpus), worker.room_on_host(type.cpus, type.memory));
  return (request.workers - 1) / std::max<std::int64_t>(room, 1) + 1;
}

}  // namespace

Domains::Domains(std::vector<NodeId> bounds) : bounds_(std::move(bounds)) {
  for (int domain = 0; domain < count(); ++domain) largest_ = std::max(largest_, end(domain) - first(domain));
}

Domains Domains::of_sizes(const std::vector<int>& sizes, int total) {
  std::vector<NodeId> bounds{0};
  while (bounds.back() < total) {
    const int size = sizes.empty() ? total : sizes[std::min(bounds.size(), sizes.size()) - 1];
    bounds.push_back(std::min(total, bounds.back() + size));
  }
  return Domains(std::move(bounds));
}

Domains written_racks(const TopologySettings& settings, NodeId nodes) {
  return Domains::of_sizes(settings.nodes_per_rack, nodes);
}

Domains written_switch_groups(const TopologySettings& settings, NodeId nodes) {
  const Domains racks = written_racks(settings, nodes);
  const Domains groups = Domains::of_sizes(settings.racks_per_group, racks.count());
  std::vector<NodeId> bounds{0};
  for (int group = 0; group < groups.count(); ++group) bounds.push_back(racks.first(groups.end(group)));
  return Domains(std::move(bounds));
}

Topology::Topology(const RunState& state, const TopologySettings& settings)
    : state_(state),
      settings_(settings),
      racks_(as_ordered(written_racks(settings_, state.cluster.node_count()), state.cluster)),
      groups_(as_ordered(written_switch_groups(settings_, state.cluster.node_count()), state.cluster)) {}

Reach Topology::reach_of(const Allocation& allocation) const {
  NodeId low = most_nodes;
  NodeId high = 0;
  for (const Piece& piece : allocation) {
    low = std::min(low, piece.node);
    high = std::max(high, piece.node + piece.nodes - 1);
  }
  if (low == high) return Reach::node;
  if (high < racks_.end(racks_.of(low))) return Reach::rack;
  return high < groups_.end(groups_.of(low)) ? Reach::group : Reach::cluster;
}

Reach Topology::least_reach(const Request& request, const Allocation& allocation) const {
  std::int64_t nodes = most_nodes;
  for (const Piece& piece : allocation) {
    nodes = std::min(nodes, fewest_nodes(request, state_.cluster.type_of(piece.node)));
  }
  if (nodes == 1) return Reach::node;
  if (nodes <= racks_.largest()) return Reach::rack;
  return nodes <= groups_.largest() ? Reach::group : Reach::cluster;
}

void Topology::on_start(const Running& running) {
  const Reach reach = reach_of(running.allocation);
  if (reach == Reach::node || !state_.job(running.job).measured) return;
  ++gang_starts_;
  if (reach > least_reach(state_.shape_of(running).request, running.allocation)) ++spread_starts_;
}

double Topology::speed(const Running& running) const {
  return 1 / slowdown_of(running.job, state_.shape_of(running), running.allocation);
}

double Topology::slowdown_of(JobId job, const Shape& shape, const Allocation& allocation) const {
  const Reach reach = reach_of(allocation);
  if (reach == Reach::node) return 1;
  const std::string& job_class = state_.texts.names.classes[state_.job(job).job_class];
  const SpreadSlowdown& slowdown = settings_.slowdown.of(job_class);
  const Reach least = least_reach(shape.request, allocation);
  double factor = 1;
  for (int step = static_cast<int>(least); step < static_cast<int>(reach); ++step) factor *= slowdown[step];
  return factor;
}

void Topology::report(const RunState& /*state*/, RunOutput& output) {
  output.add(spread, spread_starts_ / gang_starts_);
}

}  // namespace farm
