#include "policies/placement/scarcity.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "engine/metrics/fragmentation/usable_capacity.hpp"
#include "policies/api/parts.hpp"

namespace farm::policies {

double demand_weight(const View& view, const Shape& shape) {
  if (!shape.can_run()) return 0;
  return is_fill(view) ? shape.job_share * to_gpus(shape.gpus()) : shape.gpu_time_share;
}

Scarcity::Scarcity(const View& view) : space_(view.space()) {
  const Cluster& cluster = view.cluster();
  for (TypeId type = 0; type < std::ssize(cluster.types()); ++type) {
    const int nodes = cluster.count_of(type);
    types_.push_back({cluster.types()[type].gpus, nodes * cluster.types()[type].capacity(), nodes});
  }
  for (const Shape& shape : view.shapes()) {
    for (const TypeId type : shape.eligible) types_[type].is_wanted |= demand_weight(view, shape) > 0;
  }
  const auto wanted_types = std::ranges::count(types_, true, &OfType::is_wanted);
  std::map<std::pair<std::vector<TypeId>, int>, double> weights;
  double total = 0;
  for (const Shape& shape : view.shapes()) {
    const double weight = demand_weight(view, shape);
    if (weight == 0) continue;
    total += weight;
    if (std::ssize(shape.eligible) < wanted_types) weights[{shape.eligible, 1}] += weight;
    std::vector<TypeId> roomy;
    int devices = 0;
    for (const TypeId type : shape.eligible) {
      const Demand* demand = demand_on(shape, type);
      if (demand == nullptr || demand->devices < 2) continue;
      roomy.push_back(type);
      devices = std::max(devices, demand->devices);
    }
    if (devices > 0) weights[{std::move(roomy), devices}] += weight;
  }
  for (const auto& [key, weight] : weights) {
    const int devices = key.second;
    const auto large_types =
        std::ranges::count_if(types_, [&](const OfType& type) { return type.is_wanted && type.gpus >= devices; });
    needs_.push_back({key.first, devices, weight / total, devices > 1 && std::ssize(key.first) < large_types});
  }
  if (!is_fill(view) && std::ranges::any_of(needs_, &Need::is_choosy)) pieces_on_.resize(cluster.node_count());
  change({}, 0);
  if (!needs_.empty()) view.listen(*this);
}

// A node whose GPUs are all idle may still lack the CPUs for a job that needs them all.
void Scarcity::count_empty_nodes(const Piece& piece, int sign) {
  for (NodeId node = piece.node; node < piece.node + piece.nodes; ++node) {
    const bool was_empty = pieces_on_[node] == 0;
    pieces_on_[node] -= sign;
    if (was_empty || pieces_on_[node] == 0) types_[space_.cluster().type_id(node)].empty_nodes += sign;
  }
}

void Scarcity::change(std::span<const Piece> pieces, int sign) {
  const bool counts_nodes = !pieces_on_.empty();
  for (const Piece& piece : pieces) {
    types_[space_.cluster().type_id(piece.node)].free += sign * piece.gpus();
    if (counts_nodes) count_empty_nodes(piece, sign);
  }
  Milli free = 0;
  for (OfType& type : types_) {
    type.pressure = type.idle_pressure = type.rarity = 0;
    free += type.is_wanted ? type.free : 0;
  }
  for (const Need& need : needs_) {
    Milli supply = need.devices * one_gpu;  // Keeps the pressure finite.
    double empty_nodes = 0;
    for (const TypeId type : need.types) {
      empty_nodes += types_[type].empty_nodes;
      supply += need.devices == 1 ? types_[type].free : one_gpu * types_[type].gpus * space_.levels(type).idle_count();
    }
    const double pressure = need.weight * static_cast<double>(free) / static_cast<double>(supply);
    for (const TypeId id : need.types) {
      OfType& type = types_[id];
      if (need.devices == 1) {
        type.pressure += pressure;
      } else {
        type.idle_pressure += std::min(need.devices, type.gpus) * pressure * pressure;
        if (counts_nodes && need.is_choosy && empty_nodes > 0) type.rarity += 1 / (empty_nodes * empty_nodes);
      }
    }
  }
}

}  // namespace farm::policies
