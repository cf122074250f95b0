#pragma once

#include <optional>
#include <vector>

#include "engine/kernel/view.hpp"
#include "engine/metrics/fragmentation/usable_capacity.hpp"
#include "policies/api/registry.hpp"
#include "policies/placement/scorer.hpp"

namespace farm::policies {

/// Fragmentation gradient descent (Weng et al., ATC 2023): how much a spot lowers its node's fragmentation, as a whole
/// number from 0 to 99. One step is about 40 thousandths of a GPU. The rounding is part of the policy: it makes many
/// ties, which then pack the earliest nodes.
class FgdScore final : public Scorer {
 public:
  /// Declares `popularity`, which the options must hold.
  static Option popularity_option();

  FgdScore(const View& view, const Options& options);

  void score(const Demand& demand, std::span<ScoredSpot> candidates) const override;
  bool prefers_tight_devices() const override { return false; }

 private:
  int step_of(double drop) const;

  const Space& space_;
  std::optional<UsableCapacity> own_usable_;
  const UsableCapacity* usable_;
  double per_weight_;
  std::vector<double> step_starts_;  ///< The least drop that earns each score.
  std::vector<int> step_near_;       ///< By cell of drops: the score at its lower end.
};

}  // namespace farm::policies
