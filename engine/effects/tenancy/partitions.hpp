#pragma once

#include <span>
#include <vector>

#include "engine/effects/tenancy/tenant_rules.hpp"
#include "engine/model/shape.hpp"

namespace farm {

using PartitionId = std::int32_t;

/// The pools of a run as Slurm's partitions. Partition 0 has every node, and the jobs that name no pool.
class Partitions {
 public:
  /// The cluster and shapes must outlive it.
  Partitions(const Cluster& cluster, std::span<const Shape> shapes, const TenantRules& rules);

  PartitionId size() const { return static_cast<PartitionId>(rules_.size()); }
  const PartitionRule& operator[](PartitionId partition) const { return rules_[partition]; }
  bool holds(PartitionId partition, TypeId type) const { return types_[partition][type]; }
  /// Those that a shape lists and that could hold it, the highest tier first. There is at least one.
  std::span<const PartitionId> of(ShapeId shape) const { return by_shape_[shape]; }

  /// Whether a job is within a partition's limits on time and nodes.
  bool admits(PartitionId partition, const Job& job) const {
    const PartitionRule& rule = rules_[partition];
    return (job.is_unlimited || job.estimate <= rule.max_time) &&
           (rule.max_nodes == unlimited ||
            tres_of(shapes_[job.shape], tres::nodes, cluster_) <= static_cast<double>(rule.max_nodes));
  }
  bool holds(PartitionId partition, const Allocation& allocation) const;
  /// The first partition of a job that admits it and has these nodes.
  PartitionId running_in(const Job& job, const Allocation& allocation) const;
  /// What a job is billed for each second: the sum of its weighted resources, or with `by_largest` the largest of them.
  /// Without weights that is its CPUs, or its GPUs where CPUs are not counted.
  double billing(const Shape& shape, PartitionId partition, bool by_largest = false) const;
  /// What all the nodes of a partition have of a resource.
  double total(PartitionId partition, std::string_view name) const;

 private:
  const Cluster& cluster_;
  std::span<const Shape> shapes_;
  bool counts_cpus_;
  std::vector<PartitionRule> rules_;
  std::vector<std::vector<bool>> types_;
  std::vector<std::vector<PartitionId>> by_shape_;
};

}  // namespace farm
