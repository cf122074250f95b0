#pragma once

#include "engine/effects/power/power.hpp"
#include "policies/api/search.hpp"

namespace farm::policies {

/// The watts above idle that a policy expects a job to add, with the CPUs' and the GPUs' each times a weight.
class WattsForecast {
 public:
  struct Weights {
    double cpu = 1;
    double gpu = 1;
  };

  WattsForecast(const Cluster& cluster, const Power& power, Weights weights)
      : cluster_(cluster), power_(power), weights_(weights) {}

  double on_gpu(DeviceId device, const JobProfile& profile) const {
    return weights_.gpu * power_.predicted().gpu_watts(device, profile);
  }
  double on_cpus(NodeId node, const Demand& demand, const JobProfile& profile) const {
    const TypeId type = cluster_.type_id(node);
    return weights_.cpu * power_.predicted().cpu_spans[node] *
           power_.cpu_level(type, power_.cpu_load(type, demand, profile));
  }
  /// For a demand that takes all of a node's GPUs.
  double on_node(NodeId node, const Demand& demand, const JobProfile& profile) const;
  /// For each node, what a job that takes all of it adds for each of its GPUs.
  std::vector<double> per_gpu_of_nodes(const JobProfile& profile) const;
  /// For all that a job has been given so far.
  double on_allocation(const Search& search) const;

 private:
  const Cluster& cluster_;
  const Power& power_;
  Weights weights_;
};

}  // namespace farm::policies
