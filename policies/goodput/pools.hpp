#pragma once

#include <vector>

#include "engine/kernel/view.hpp"

namespace farm::policies {

inline constexpr int no_pool = -1;

/// Nodes that differ at most in their CPUs and memory. An elastic policy keeps a job within one pool.
struct Pool {
  TypeId type = 0;  ///< One of its types.
  int node_gpus = 0;
  std::vector<NodeId> nodes;

  int gpus() const { return node_gpus * static_cast<int>(nodes.size()); }
  int fewest_nodes(int for_gpus) const { return (for_gpus + node_gpus - 1) / node_gpus; }
};

/// A cluster's pools, and a plan of which of their GPUs are free.
class Pools {
 public:
  enum class Fit : std::uint8_t {
    tightest,  ///< What one node can hold goes to the fullest such node.
    emptiest,
  };

  explicit Pools(const Cluster& cluster);

  int size() const { return static_cast<int>(pools_.size()); }
  const Pool& operator[](int pool) const { return pools_[pool]; }
  int pool_of(NodeId node) const { return by_type_[cluster_.type_id(node)]; }
  /// The most GPUs that the job could get in the pool if it were empty.
  int most_for(const Shape& shape, int pool) const;

  /// Begins a plan from what is free now, and gives the idle GPUs of each pool.
  std::vector<int> begin_plan(const Space& space);
  void release(const Space& space, const Allocation& allocation);
  /// Takes GPUs from the emptiest node, again and again. Gives nothing if there are too few.
  std::vector<NodeGpus> take(const Shape& shape, int pool, int gpus, Fit fit) {
    return take_from(pools_[pool].nodes, shape, gpus, fit);
  }
  /// The same from all nodes of one of the clusters that the job may use.
  std::vector<NodeGpus> take_anywhere(const Shape& shape, int gpus);

 private:
  struct Free {
    int gpus = 0;
    Milli cpus = 0;
    MiB memory = 0;
  };

  static int room_in(const Free& free, const Request& request);
  std::vector<NodeGpus> take_from(const std::vector<NodeId>& nodes, const Shape& shape, int gpus, Fit fit);
  void change(NodeId node, const Request& request, int gpus, int sign);

  const Cluster& cluster_;
  std::vector<Pool> pools_;
  std::vector<int> by_type_;
  std::vector<Free> free_;
};

}  // namespace farm::policies
