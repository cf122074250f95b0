#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "engine/model/space.hpp"

namespace farm {

enum class Weighting : std::uint8_t { by_jobs, by_gpu_time };

struct TypicalRequest {
  const Shape* shape;
  std::int64_t weight;
};

inline constexpr double usual_popularity = 0.95;

/// The heaviest requests that together make up `popularity` of the workload, after Weng et al. (ATC 2023). Requests
/// that differ only in host memory count as one. The weights sum to about 2^28.
std::vector<TypicalRequest> typical_requests(std::span<const Shape> shapes, Weighting weighting,
                                             double popularity = usual_popularity);
/// The same requests, with those that differ in host memory told apart.
std::vector<TypicalRequest> typical_requests_by_memory(std::span<const Shape> shapes, Weighting weighting);

/// What a job of that shape asks of each node of a type: a gang counts by its piece on one node. Null if it cannot run
/// there.
const Demand* demand_on(const Shape& shape, TypeId type);

struct WeightedDemand {
  Demand demand;
  std::int64_t weight;
};

/// How much of the free GPU capacity on a node of one type some demands could use.
///
/// Amounts are thousandths of a GPU times weight, so that sums are exact. A demand can use the devices that have room
/// for it, on a node with enough of them and enough CPUs. Host memory plays no part. Each figure is a table look-up, in
/// the row for the node's free CPUs.
class UsableTable {
 public:
  UsableTable(const NodeType& type, std::span<const WeightedDemand> demands);

  int row_for(Milli free_cpus) const {
    if (free_cpus >= most_cpus_) return top_row_;
    int row = row_near_[free_cpus >> cpu_shift_];
    while (cpu_sizes_[row] <= free_cpus) ++row;
    return row;
  }
  /// The row in which no demand lacks CPUs.
  int top_row() const { return top_row_; }

  std::int64_t on_idle_devices(int row, int idle) const { return idle_[row * idle_columns_ + idle]; }
  std::int64_t on_shared_device(int row, const FreeDevice& free) const {
    const int count = shares_within_[free.share];
    return free.share * (free.memory >= most_memory_[count] ? weights_[row * share_columns_ + count]
                                                            : weight_with_room(row, count, free));
  }
  std::int64_t on_empty_node() const { return idle_.back(); }

  std::int64_t on_node(const Space& space, NodeId id) const {
    const FreeNode& free = space.node(id);
    const int row = row_for(free.cpus);
    std::int64_t usable = on_idle_devices(row, free.idle);
    if (free.largest_share > 0) {
      space.for_each_shared_device(id, [&](int, const FreeDevice& device) { usable += on_shared_device(row, device); });
    }
    return usable;
  }

 private:
  struct ShareRequest {
    int share;
    int row;  ///< The first that has its CPUs.
    MiB memory;
    MigSlots slots;
    std::int64_t weight;
  };

  void index_cpus();
  void tabulate_shares();
  std::int64_t weight_with_room(int row, int count, const FreeDevice& free) const;

  Milli most_cpus_ = 0;
  int top_row_ = 0;
  int cpu_shift_ = 0;
  int idle_columns_;
  int share_columns_ = 0;
  std::vector<Milli> cpu_sizes_;       ///< Row r is for a node whose free CPUs cover the r smallest.
  std::vector<int> row_near_;          ///< By free CPUs, shifted: the row at the low end of that range.
  std::vector<std::int64_t> idle_;     ///< Usable capacity, by row and idle devices.
  std::vector<ShareRequest> shares_;   ///< By rising share.
  std::vector<int> shares_within_;     ///< By free share: how many of `shares_` are no larger.
  std::vector<MiB> most_memory_;       ///< By that count: with this much free, all of them have room.
  std::vector<std::int64_t> weights_;  ///< By row and that count.
};

/// How much of a node's free GPU capacity a typical request could use; the rest is fragmentation.
class UsableCapacity {
 public:
  UsableCapacity(const Cluster& cluster, const std::vector<TypicalRequest>& requests);

  /// The sum of the weights; 0 if the workload has no requests.
  std::int64_t total_weight() const { return total_weight_; }

  const UsableTable& table(TypeId type) const { return tables_[type]; }
  std::int64_t on_node(const Space& space, NodeId id) const {
    return table(space.cluster().type_id(id)).on_node(space, id);
  }
  std::int64_t on_empty_node(TypeId type) const { return table(type).on_empty_node(); }

 private:
  std::vector<UsableTable> tables_;
  std::int64_t total_weight_ = 0;
};

}  // namespace farm
