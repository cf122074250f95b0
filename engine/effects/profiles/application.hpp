#pragma once

#include <limits>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "engine/effects/profiles/step_times.hpp"
#include "engine/model/cluster.hpp"

// Training profiles, after Qiao et al., "Pollux" (OSDI 2021). Progress is counted in steps at the initial batch size.
namespace farm {

/// One epoch of a training run at some batch size.
struct Epoch {
  double progress = 0;  ///< By its end, as are the steps.
  double steps = 0;
  double gradient_square = 0;
  double gradient_variance = 0;
};

/// How a step's samples are spread: each GPU makes some passes of some samples.
struct Batch {
  int gpus = 1;
  int passes = 1;
  int samples = 1;

  int size() const { return gpus * passes * samples; }
};

/// A model and data set that jobs train.
struct Application {
  int initial_batch() const { return training.begin()->first; }
  int largest_batch() const { return training.rbegin()->first; }
  int epochs() const { return static_cast<int>(epoch_ends.size()); }
  const StepTimes& times_on(const NodeType& type) const;

  /// Linear between the batch sizes that were measured.
  Epoch epoch_at(int epoch, int batch) const;
  /// The gradient's variance over its square. The larger it is, the less a large batch wastes.
  double noise(int epoch, int batch) const;
  /// The progress that one step makes.
  double gain(double noise, int batch) const { return (noise + 1) / (noise * initial_batch() / batch + 1); }
  /// The smallest batch size that gives each GPU as many samples as were measured.
  int least_batch(int gpus, const StepCurve& curve) const;
  /// The nearest that the GPUs can come to a batch size.
  Batch split(double wanted, int gpus, const StepCurve& curve) const;
  /// The seconds that all epochs take on the fewest nodes of a type. A `batch` of 0 means the least.
  double run_time(const NodeType& type, int gpus, int batch) const;

  std::map<int, std::vector<Epoch>> training;          ///< By batch size.
  std::vector<double> epoch_ends;                      ///< The least progress that any batch size has made by then.
  std::map<std::string, StepTimes> models;             ///< By `model_key`; it has all of the cluster's.
  int most_samples = std::numeric_limits<int>::max();  ///< In one pass on one GPU.
  double slowdown = 1;
  SimTime restart{};
  bool is_rigid = false;  ///< Its jobs keep the GPU count and the batch size that they ask for.
};

struct ProfileSettings {
  std::map<std::string, Application> applications;  ///< By job class; it has all of the workload's.
  NodeType reference;                               ///< Where a job's run time holds.
  double length_spread = 1;
  bool learns_speeds = false;
};

/// Fills nodes of that size one by one, or spreads the GPUs evenly if there are to be more nodes than that takes.
GpusPerNode lay_out(int gpus, int node_gpus, int nodes = 0);

}  // namespace farm
