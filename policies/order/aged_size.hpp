#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "engine/kernel/view.hpp"
#include "policies/api/registry.hpp"

namespace farm::policies {

/// How `gpu-aware` weighs jobs. A job's weight is its estimate times its GPUs to the power 3/4: between its time,
/// which would put gangs too early, and its GPU time, which would put them too late.
class AgedSize {
 public:
  static Option patience_option() {
    return {"patience", SimTime{std::chrono::days{1000}},
            "No job is due later than this after it arrives; less shortens the longest wait and lengthens the mean"};
  }

  /// The options must hold `patience`.
  AgedSize(const View& view, const Options& options) : patience_(options.duration("patience")) {
    widths_.reserve(view.shapes().size());
    for (const Shape& shape : view.shapes()) {
      const double root = std::sqrt(to_gpus(shape.gpus()));
      widths_.push_back(root * std::sqrt(root));
    }
  }

  /// The longest estimate at which a job of that shape weighs no more than `weight`.
  SimTime longest_within(SimTime weight, ShapeId shape) const {
    return at_most(static_cast<double>(weight.count()) / widths_[shape], never);
  }
  /// When the job has waited long enough to go before any that arrives then. The wait nears the patience as the weight
  /// grows, and is not simply cut off there, so that lighter jobs stay ahead of heavier ones.
  SimTime due(const Job& job, SimTime estimate, double correction = 1) const {
    constexpr double wait_per_weight = 10;
    const double wait = wait_per_weight * static_cast<double>(estimate.count()) * correction * widths_[job.shape];
    const auto patience = static_cast<double>(patience_.count());
    return job.arrival + at_most(wait * patience / std::max(wait + patience, 1.0), patience_);
  }

 private:
  static SimTime at_most(double ticks, SimTime most) {
    return ticks < static_cast<double>(most.count()) ? SimTime{static_cast<std::int64_t>(ticks)} : most;
  }

  SimTime patience_;
  std::vector<double> widths_;  ///< By shape: the weight of a unit of time.
};

}  // namespace farm::policies
