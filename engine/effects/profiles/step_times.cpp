#include "engine/effects/profiles/step_times.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "engine/effects/profiles/between.hpp"

namespace farm {
namespace {

StepTime blend(StepTime from, StepTime to, double share) {
  return {std::lerp(from.step, to.step, share), std::lerp(from.sync, to.sync, share)};
}

/// Gradients go round a ring, which has no first node.
GpusPerNode smallest_rotation(GpusPerNode placement) {
  GpusPerNode smallest = placement;
  for (std::size_t turn = 1; turn < placement.size(); ++turn) {
    std::rotate(placement.begin(), placement.begin() + 1, placement.end());
    if (placement < smallest) smallest = placement;
  }
  return smallest;
}

int total_of(const GpusPerNode& placement) { return std::accumulate(placement.begin(), placement.end(), 0); }

}  // namespace

void StepCurve::add(int samples, StepTime time) {
  Point& point = points_[samples];
  ++point.count;
  point.mean = blend(point.mean, time, 1.0 / point.count);
}

StepTime StepCurve::at(int samples) const {
  const auto [below, above, share] = between(points_, samples);
  return blend(below.mean, above.mean, share);
}

StepCurve StepCurve::towards(const StepCurve& other, double share) const {
  if (share == 0) return *this;
  const int most = std::min(most_samples(), other.most_samples());
  StepCurve curve;
  for (const StepCurve* source : {this, &other}) {
    for (const auto& [samples, point] : source->points_) {
      if (samples <= most) curve.add(samples, blend(at(samples), other.at(samples), share));
    }
  }
  return curve;
}

void StepTimes::add(const GpusPerNode& placement, int samples, StepTime time) {
  placements_[smallest_rotation(placement)].add(samples, time);
  add(static_cast<int>(placement.size()), total_of(placement), samples, time);
}

void StepTimes::add(int nodes, int gpus, int samples, StepTime time) {
  counts_[nodes][gpus].add(samples, time);
  most_gpus_ = std::max(most_gpus_, gpus);
}

StepCurve StepTimes::curve(const GpusPerNode& placement) const {
  if (const auto own = placements_.find(smallest_rotation(placement)); own != placements_.end()) return own->second;
  const auto nodes = static_cast<int>(placement.size());
  const auto curve_on = [&](const auto& row) {
    const auto [below, above, share] = between(row.second, 1.0 * total_of(placement) * row.first / nodes);
    return below.towards(above, share);
  };
  const auto more = counts_.lower_bound(nodes);
  if (more == counts_.end()) return curve_on(*counts_.rbegin());
  if (more == counts_.begin() || more->first == nodes) return curve_on(*more);
  const auto fewer = std::prev(more);
  return curve_on(*fewer).towards(curve_on(*more), 1.0 * (nodes - fewer->first) / (more->first - fewer->first));
}

}  // namespace farm
