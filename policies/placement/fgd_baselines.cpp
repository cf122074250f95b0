// The scoring placements that Weng et al. (ATC 2023) compare with FGD. Their scores are whole numbers, as in
// Kubernetes.

#include <algorithm>
#include <cmath>
#include <vector>

#include "policies/api/registry.hpp"
#include "policies/placement/score_index.hpp"

namespace farm::policies {
namespace {

/// Measures CPUs and GPUs against the most that any node has.
class NodeScale {
 public:
  explicit NodeScale(const Cluster& cluster) {
    for (const NodeType& type : cluster.types()) {
      gpus_ = std::max(gpus_, type.capacity());
      if (type.cpus != unlimited) cpus_ = std::max(cpus_, type.cpus);
    }
  }

  Milli most_gpus() const { return gpus_; }
  double of_gpus(Milli gpus) const { return static_cast<double>(gpus) / static_cast<double>(gpus_); }
  /// An uncounted amount is as much as the largest node has, or 0 if no node counts CPUs.
  double of_cpus(Milli cpus) const {
    return cpus_ == 0 ? 0 : static_cast<double>(std::min(cpus, cpus_)) / static_cast<double>(cpus_);
  }

 private:
  Milli gpus_ = 0;
  Milli cpus_ = 0;
};

/// A score that is the same for all of a node's spots, given by `Rule::of(node, demand)`.
template <class Rule>
class NodeScore : public Scorer {
 public:
  void score(const Demand& demand, std::span<ScoredSpot> candidates) const final {
    const double score = static_cast<const Rule&>(*this).of(candidates.front().spot.node, demand);
    for (ScoredSpot& candidate : candidates) candidate.score = score;
  }

 private:
  friend Rule;
  NodeScore() = default;
};

class DotProduct final : public NodeScore<DotProduct> {
 public:
  explicit DotProduct(const View& view) : space_(view.space()), scale_(view.cluster()) {}

  int of(NodeId node, const Demand& demand) const {
    const FreeNode& free = space_.node(node);
    const double product = scale_.of_cpus(free.cpus) * scale_.of_cpus(demand.cpus) +
                           scale_.of_gpus(free.gpus) * scale_.of_gpus(demand.gpus());
    return static_cast<int>(100 * (1 - product / 2));
  }

 private:
  const Space& space_;
  NodeScale scale_;
};

class BestFit2d final : public NodeScore<BestFit2d> {
 public:
  explicit BestFit2d(const View& view) : space_(view.space()), scale_(view.cluster()) {}

  int of(NodeId node, const Demand& demand) const {
    const FreeNode& free = space_.node(node);
    const double left = scale_.of_cpus(free.cpus - demand.cpus) * 0.5 + scale_.of_gpus(free.gpus - demand.gpus()) * 0.5;
    return static_cast<int>((1 - left) * 100);
  }

 private:
  const Space& space_;
  NodeScale scale_;
};

class GpuPacking final : public Scorer {
 public:
  explicit GpuPacking(const View& view) : space_(view.space()) {}

  void score(const Demand& demand, std::span<ScoredSpot> candidates) const override {
    if (demand.devices == 0) return;
    const NodeId node = candidates.front().spot.node;
    const int gpus = space_.cluster().type_of(node).gpus;
    // The paper's rule for idle nodes would put those with over 33 GPUs ahead of nodes in use.
    const int on_idle_devices =
        space_.node(node).idle == gpus ? std::min(std::max(33 - gpus, gpus), 32) : std::max(50 - demand.devices, 33);
    for (ScoredSpot& candidate : candidates) {
      const int tenths_free = candidate.free_share / 100;
      candidate.score = candidate.free_share == one_gpu ? on_idle_devices : 100 - tenths_free;
    }
  }

 private:
  const Space& space_;
};

/// A piece's class is "sharing", or its number of whole devices.
class GpuClustering final : public NodeScore<GpuClustering>, private Listener {
 public:
  explicit GpuClustering(const View& view)
      : space_(view.space()), scale_(view.cluster()), held_(view.cluster().node_count()) {
    view.listen(*this);
  }

  int of(NodeId node, const Demand& demand) const {
    if (demand.devices == 0) return 0;
    const FreeNode& free = space_.node(node);
    // Devices that no start accounts for hold the job's own earlier pieces.
    int unaccounted = space_.cluster().type_of(node).gpus - free.idle;
    bool has_own = false;
    bool has_other = false;
    space_.for_each_shared_device(node, [&](int, const FreeDevice&) {
      --unaccounted;
      (demand.is_share() ? has_own : has_other) = true;
    });
    for (const auto& [size, devices] : held_[node]) {
      unaccounted -= devices;
      if (size != withdrawn) (size * one_gpu == demand.gpus() ? has_own : has_other) = true;
    }
    has_own |= unaccounted > 0;
    const int base = has_own ? (has_other ? 50 : 75) : (has_other ? 0 : 25);
    return base + static_cast<int>(25 * (scale_.most_gpus() - free.gpus) / scale_.most_gpus());
  }

 private:
  static constexpr int withdrawn = 0;

  /// The devices of a node that are held whole by pieces of one size.
  struct Held {
    int size;
    int devices;
  };

  void on_start(const Running& running) override { count(running.allocation, 1); }
  void on_stop(const Running& running, StopReason /*reason*/) override { count(running.allocation, -1); }
  void on_withdraw(const Piece& piece) override { count(piece, withdrawn, piece.device_count); }
  void on_restore(const Piece& piece) override { count(piece, withdrawn, -piece.device_count); }

  void count(const Allocation& allocation, int sign) {
    int size = 0;
    for (const Piece& piece : allocation) {
      size += piece.device_count;
      if (piece.continued) continue;
      count(piece, size, sign * size);
      size = 0;
    }
  }

  void count(const Piece& piece, int size, int devices) {
    if (piece.whole || piece.is_share() || devices == 0) return;  // Full nodes are not scored; the space knows shares.
    std::vector<Held>& held = held_[piece.node];
    const auto found = std::find_if(held.begin(), held.end(), [size](const Held& one) { return one.size == size; });
    if (found == held.end()) return held.push_back({size, devices});
    found->devices += devices;
    if (found->devices == 0) held.erase(found);
  }

  const Space& space_;
  NodeScale scale_;
  std::vector<std::vector<Held>> held_;  ///< By node.
};

}  // namespace

Part dot_product_placement() {
  return {"dot-product", "The node whose free CPUs and GPUs have the least dot product with the request",
          maker<Placement, ScoringPlacement<DotProduct>>()};
}

Part best_fit_2d_placement() {
  return {"best-fit-2d", "The node with the least left over, counting CPUs and GPUs equally",
          maker<Placement, ScoringPlacement<BestFit2d>>()};
}

Part gpu_packing_placement() {
  return {"gpu-packing", "Prefers a GPU in use, then an idle GPU on a node in use, then an idle node",
          maker<Placement, ScoringPlacement<GpuPacking>>()};
}

Part gpu_clustering_placement() {
  return {"gpu-clustering", "Prefers a node whose jobs all ask for the same number of GPUs as this one",
          maker<Placement, ScoringPlacement<GpuClustering>>()};
}

}  // namespace farm::policies
