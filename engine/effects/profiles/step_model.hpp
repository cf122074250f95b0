#pragma once

#include <vector>

#include "engine/effects/profiles/step_times.hpp"

namespace farm {

/// Pollux's formula for a step time, fitted to the steps that one job has made on one GPU model:
///
///     compute = a + b * samples,   network = c + d * max(gpus - 2, 0),   step = (compute^g + network^g)^(1/g)
///
/// with one pair c, d inside a node and another across nodes. What has not been seen is taken to cost nothing.
class StepModel {
 public:
  /// Fits again, and says so, unless such a step has been seen.
  bool observe(int nodes, int gpus, int samples, StepTime time);
  /// Takes over another's steps, but for those with much the same samples as one that it has.
  void absorb(const StepModel& other);
  StepTime predict(int nodes, int gpus, int samples) const;

 private:
  struct Observation {
    int nodes;
    int gpus;
    int samples;
    StepTime time;
  };
  struct Line {
    double base = 0;
    double slope = 0;

    double at(double x) const { return base + slope * x; }
  };
  class LineFit;

  void fit();
  void fit_compute();
  /// Returns the misfit.
  double fit_network(double overlap);

  std::vector<Observation> seen_;
  Line compute_;
  Line within_node_;
  Line across_nodes_;
  double overlap_ = 1;  ///< The exponent g.
};

}  // namespace farm
