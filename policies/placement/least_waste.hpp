#pragma once

#include <array>
#include <memory>
#include <vector>

#include "engine/metrics/fragmentation/usable_capacity.hpp"
#include "policies/placement/device_waste.hpp"
#include "policies/placement/scarcity.hpp"
#include "policies/placement/scorer.hpp"

namespace farm::policies {

/// How much a spot lowers the GPU capacity that its node is expected to waste, in thousandths of a GPU, less a price
/// for using what is scarce. It knows the workload's mix of requests, and nothing of their order.
class WasteScore final : public Scorer {
 public:
  /// Must be made with its policy, before any job starts.
  explicit WasteScore(const View& view);

  void score(const Demand& demand, std::span<ScoredSpot> candidates) const override;
  Price price(const Demand& demand, TypeId type) const override;
  /// A further price, on the same scale, for running at that speed.
  static double price_of_speed(const Demand& demand, double speed);

 private:
  /// How the workload uses CPUs, or host memory, along with GPUs.
  class Appetite {
   public:
    Appetite(const View& view, std::int64_t Request::*amount);

    /// The thousandths of a GPU that this amount serves, at the workload's mean rate; 0 if it uses none.
    double gpus_served(std::int64_t amount) const { return static_cast<double>(amount) * gpus_per_amount_; }
    /// The mean, over requests, of the square of the share of some GPUs that would be stranded if only that request
    /// came.
    double shortage(std::int64_t amount, double gpus) const;

   private:
    static constexpr int steps = 256;
    static constexpr double steps_per_mean = 64;

    double gpus_per_amount_ = 0;
    std::array<double, steps + 2> shortage_{};  ///< By amount for each GPU.
  };

  struct OfType {
    std::shared_ptr<const DeviceWaste> devices;
    const UsableTable* mig_usable = nullptr;  ///< Null without MIG.
    double per_weight = 0;                    ///< Turns its amounts into thousandths.
    std::vector<double> idle_waste;           ///< By idle devices, some of which larger requests would leave over.
    double part_used_device = 0;
    double share_per_memory = 0;  ///< 0 unless some share states its memory, and the type counts it.
    bool counts_host = false;
  };

  /// What one device adds to its node.
  struct Outlook {
    double waste = 0;
    double usable = 0;
  };

  static OfType describe(const View& view, TypeId id);
  static Outlook outlook(const OfType& type, const FreeDevice& free);
  double host_waste(const NodeType& type, Milli cpus, MiB memory, double usable) const;

  const Space& space_;
  Appetite cpus_;
  Appetite memory_;
  Scarcity scarcity_;
  std::vector<OfType> types_;
};

}  // namespace farm::policies
