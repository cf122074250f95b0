#include "engine/effects/tenancy/partitions.hpp"

#include <algorithm>
#include <functional>

namespace farm {

Partitions::Partitions(const Cluster& cluster, std::span<const Shape> shapes, const TenantRules& rules)
    : cluster_(cluster),
      shapes_(shapes),
      counts_cpus_(std::ranges::none_of(cluster.types(), [](const NodeType& type) { return type.cpus == unlimited; })) {
  Names names;
  for (const NodeType& type : cluster.types()) {
    for (const std::string& pool : type.pools) names.add(pool);
  }
  for (PartitionId id = 0; id < names.size(); ++id) {
    const auto rule = std::ranges::find(rules.partitions, names[id], &PartitionRule::name);
    rules_.push_back(rule == rules.partitions.end() ? PartitionRule{.name = names[id]} : *rule);
    std::vector<bool>& types = types_.emplace_back();
    for (const NodeType& type : cluster.types())
      types.push_back(id == 0 || std::ranges::count(type.pools, names[id]) > 0);
  }
  for (const Shape& shape : shapes) {
    std::vector<PartitionId>& own = by_shape_.emplace_back();
    const std::vector<std::string> pools = pools_of(shape.request);
    for (const std::string& pool : pools) {
      const std::optional<NameId> id = names.find(pool);
      if (!id || std::ranges::count(own, *id) > 0) continue;
      Request within = shape.request;
      within.pool = pool;
      if (pools.size() == 1 || make_shape(within, cluster).can_run()) own.push_back(*id);
    }
    if (own.empty()) own.push_back(0);
    std::ranges::stable_sort(own, std::greater{}, [&](PartitionId id) { return rules_[id].tier; });
  }
}

bool Partitions::holds(PartitionId partition, const Allocation& allocation) const {
  return std::ranges::all_of(allocation,
                             [&](const Piece& piece) { return holds(partition, cluster_.type_id(piece.node)); });
}

PartitionId Partitions::running_in(const Job& job, const Allocation& allocation) const {
  const std::span<const PartitionId> own = of(job.shape);
  if (own.size() == 1) return own.front();
  const auto found =
      std::ranges::find_if(own, [&](PartitionId id) { return admits(id, job) && holds(id, allocation); });
  return found == own.end() ? own.front() : *found;
}

double Partitions::billing(const Shape& shape, PartitionId partition, bool by_largest) const {
  const TresList& weights = rules_[partition].billing_weights;
  if (weights.empty()) {
    return counts_cpus_ && shape.request.cpus > 0 ? static_cast<double>(shape.request.cpus) / one_cpu
                                                  : to_gpus(shape.main_gpus());
  }
  double billing = 0;
  for (const auto& [name, weight] : weights) {
    const double part = weight * tres_of(shape, name, cluster_);
    billing = by_largest ? std::max(billing, part) : billing + part;
  }
  return billing;
}

double Partitions::total(PartitionId partition, std::string_view name) const {
  double total = 0;
  for (TypeId type = 0; type < std::ssize(cluster_.types()); ++type) {
    if (holds(partition, type)) total += cluster_.count_of(type) * tres_of(cluster_.types()[type], name);
  }
  return total;
}

}  // namespace farm
