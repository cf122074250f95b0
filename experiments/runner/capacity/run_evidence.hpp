#pragma once

#include <cmath>
#include <vector>

#include "analysis/results/run_record.hpp"
#include "analysis/statistics/estimate.hpp"

namespace farm::experiments {

/// An unknown capacity counts as 1. A load that equals the capacity is too much, however both were rounded.
inline bool is_saturated(double load, double capacity) { return load >= (std::isnan(capacity) ? 1 : capacity) - 1e-9; }

/// What the runs of one cell show of its policy's capacity.
class RunEvidence {
 public:
  /// A failed run shows nothing.
  void add(const analysis::RunRecord& record);
  /// Corrects the capacity that a probe found. If most runs kept up with `load`, the capacity lies above it; if most
  /// starved some job, below it.
  analysis::Estimate correct(analysis::Estimate probed, double load) const;

 private:
  int runs_ = 0;
  int kept_up_ = 0;
  std::vector<double> carried_when_starving_;  ///< Shares of the offered load.
};

}  // namespace farm::experiments
