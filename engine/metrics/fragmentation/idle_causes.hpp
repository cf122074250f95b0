#pragma once

#include <array>
#include <vector>

#include "engine/metrics/fragmentation/usable_capacity.hpp"
#include "engine/model/run_output.hpp"

namespace farm {

/// Why a typical request could not use some idle GPU capacity, in the order in which they are asked.
enum IdleCause : std::uint8_t {
  wrong_model,
  too_few_gpus,
  too_small_share,
  no_gpu_memory,
  no_cpus,
  no_host_memory,
  usable_idle,
  idle_cause_count
};

/// By cause: as metrics, and as series.
inline constexpr std::array<Quantity, idle_cause_count> idle_quantities{{
    {"idle_wrong_model",
     "share",
     Better::lower,
     "Share of GPU capacity idle on a model, or in a pool, that the typical request does not accept",
     {.topic = Topic::idle_cause, .label = "wrong model"}},
    {"idle_too_few_gpus",
     "share",
     Better::lower,
     "Share of GPU capacity idle on a node with fewer idle GPUs than the typical request needs there",
     {.topic = Topic::idle_cause, .label = "too few GPUs"}},
    {"idle_too_small_share",
     "share",
     Better::lower,
     "Share of GPU capacity idle on a GPU with less free than the typical request needs",
     {.topic = Topic::idle_cause, .label = "too small share"}},
    {"idle_no_gpu_memory",
     "share",
     Better::lower,
     "Share of GPU capacity idle on a GPU with too little memory free for the typical request",
     {.topic = Topic::idle_cause, .label = "no GPU memory"}},
    {"idle_no_cpus",
     "share",
     Better::lower,
     "Share of GPU capacity idle on a node with too few CPUs free for the typical request",
     {.topic = Topic::idle_cause, .label = "no CPUs"}},
    {"idle_no_host_memory",
     "share",
     Better::lower,
     "Share of GPU capacity idle on a node with too little memory free for the typical request",
     {.topic = Topic::idle_cause, .label = "no host memory"}},
    {"idle_usable",
     "share",
     Better::neither,
     "Share of GPU capacity idle that the typical request could use",
     {.topic = Topic::idle_cause, .label = "usable"}},
}};

/// Thousandths of a GPU times weight, by cause.
using IdleSplit = std::array<std::int64_t, idle_cause_count>;

/// Splits a node's idle GPU capacity, for each typical request that needs a GPU, by the first cause that applies.
class IdleCauses {
 public:
  IdleCauses(const Cluster& cluster, std::span<const Shape> shapes, Weighting weighting);

  std::int64_t total_weight() const { return total_weight_; }
  /// Whether all that is stranded is so for `too_few_gpus`, whatever happens. Then nothing needs to be followed.
  bool has_one_cause() const { return has_one_cause_; }

  /// The parts sum to the node's free capacity times the total weight.
  IdleSplit on_node(const Space& space, NodeId id) const;
  const IdleSplit& on_empty_node(TypeId type) const { return types_[type].when_empty; }

 private:
  struct OfType {
    std::int64_t right_model = 0;              ///< The weight of the requests that accept the type.
    std::vector<std::int64_t> enough_gpus;     ///< The same, of those content with so many idle devices.
    UsableTable usable;                        ///< For those content with an empty node's devices.
    std::vector<WeightedDemand> needs_memory;  ///< The same demands by falling host memory, if that is counted.
    IdleSplit when_empty{};
  };

  /// The requests are those that accept the type.
  OfType tabulate(const Cluster& cluster, TypeId id, const std::vector<TypicalRequest>& requests);
  template <class ForEachShared>
  IdleSplit split(const OfType& tables, const FreeNode& free, ForEachShared for_each_shared) const;

  std::vector<OfType> types_;
  std::int64_t total_weight_ = 0;
  bool has_one_cause_ = true;
};

/// The split of a cluster's main devices, followed piece by piece. Capacity that an effect has withdrawn is not idle.
class IdleLedger {
 public:
  /// The space is empty. Both outlive this.
  IdleLedger(const Space& space, const IdleCauses& causes);

  /// A piece was just taken (`sign` 1) or given (-1).
  void change(const Piece& piece, int sign);

  /// In the units of IdleSplit, of which `capacity()` make up the cluster.
  std::array<double, idle_cause_count> amounts() const {
    std::array<double, idle_cause_count> amounts;
#pragma GCC unroll idle_cause_count
    for (int cause = 0; cause < idle_cause_count; ++cause) amounts[cause] = static_cast<double>(total_[cause]);
    return amounts;
  }
  double capacity() const { return static_cast<double>(capacity_ * causes_.total_weight()); }

 private:
  void list_nodes();

  const Space& space_;
  const IdleCauses& causes_;
  Milli capacity_ = 0;
  IdleSplit total_{};
  std::vector<IdleSplit> splits_;  ///< By node, made when first needed. One that is held in bulk stays as if empty.
};

}  // namespace farm
