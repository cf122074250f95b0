#pragma once

#include <map>
#include <vector>

namespace farm {

/// Seconds for one training step with one pass over the samples, and the part of them spent on synchronising.
struct StepTime {
  double step = 0;
  double sync = 0;

  double compute() const { return step - sync; }
  /// Gradients are accumulated over the passes, and synchronised once.
  double with_passes(int passes) const { return step + (passes - 1) * compute(); }
};

/// Step times by samples per GPU. Linear between its points, and level beyond them.
class StepCurve {
 public:
  /// Measurements at one size are averaged.
  void add(int samples, StepTime time);
  StepTime at(int samples) const;
  int least_samples() const { return points_.begin()->first; }
  int most_samples() const { return points_.rbegin()->first; }
  /// The curve that lies that share of the way to another.
  StepCurve towards(const StepCurve& other, double share) const;

 private:
  struct Point {
    StepTime mean;
    int count = 0;
  };
  std::map<int, Point> points_;
};

/// How many GPUs a job has on each of its nodes.
using GpusPerNode = std::vector<int>;

/// The measured step times of one application on one GPU model.
class StepTimes {
 public:
  void add(const GpusPerNode& placement, int samples, StepTime time);
  /// A measurement whose split over the nodes is not known.
  void add(int nodes, int gpus, int samples, StepTime time);

  /// The placement's own curve if it was measured. If not, that of its counts of nodes and GPUs, which is linear in
  /// the GPUs per node and then in the nodes, and level beyond what was measured.
  StepCurve curve(const GpusPerNode& placement) const;
  int most_gpus() const { return most_gpus_; }

 private:
  std::map<GpusPerNode, StepCurve> placements_;     ///< By their smallest rotation.
  std::map<int, std::map<int, StepCurve>> counts_;  ///< By nodes, then GPUs.
  int most_gpus_ = 0;
};

}  // namespace farm
