#pragma once

#include <optional>
#include <vector>

#include "engine/effects/failures/failure_settings.hpp"
#include "engine/model/cluster.hpp"
#include "engine/workload/distributions/sampler.hpp"

// Where a run's faults come from. Nothing here depends on the jobs, so every policy meets the same ones.
namespace farm {

/// An outage on one run's nodes and clock.
struct PlacedOutage {
  SimTime start{};
  SimTime duration{};
  SimTime every{};
  std::vector<NodeId> nodes;  ///< Sorted.
  int device = whole_node;
  bool is_announced = false;
};

/// The downtime and the faults of the trace, for a run whose first arrival is at `origin`.
std::vector<PlacedOutage> listed_outages(const FailureSettings& settings, const Cluster& cluster, Seed seed,
                                         SimTime origin);

struct Fault {
  NodeId node = 0;
  int device = whole_node;
  SimTime repair{};
};

/// The random faults of all nodes and devices, as one Poisson process. Passing over a fault of something that is
/// already down leaves exactly the stated rates for what is up.
class RandomFaults {
 public:
  /// Some rate must be positive.
  RandomFaults(const FailureSettings& settings, const Cluster& cluster, Seed seed);

  /// What is under repair at some moment of a steady state, each with the time that it has left.
  std::vector<Fault> draw_ongoing();
  /// The time until the next fault; at least one tick.
  SimTime draw_gap();
  Fault draw();

 private:
  double rate_on(NodeId node) const { return node_rate_ + device_rate_ * cluster_.type_of(node).gpus; }

  const Cluster& cluster_;
  double node_rate_;
  double device_rate_;
  Sampler repair_;
  Random random_;
  std::vector<double> factors_;  ///< By node.
  Chooser nodes_;
  double total_rate_ = 0;
};

}  // namespace farm
