#pragma once

#include <cmath>
#include <functional>

#include "engine/simulation/scenario.hpp"
#include "policies/registry.hpp"

namespace farm::experiments {

inline constexpr Quantity capacity_quantity{"capacity", "share", Better::higher,
                                            "The highest load that the policy can carry, as a probe measured it"};

/// The highest load that a policy can carry on a sampled scenario's cluster and mix, leaving no class of jobs behind.
/// It does not depend on the scenario's load; longer runs get a longer probe. NaN if the cluster is too large to fill
/// many times over. `keep` may leave out some jobs.
double probe_capacity(const Scenario& scenario, const policies::ResolvedPolicy& policy, const RunOptions& options,
                      const std::function<JobList(JobList)>& keep = std::identity());

/// An unknown capacity counts as 1. A load that equals the capacity is too much, however both were rounded.
inline bool is_saturated(double load, double capacity) { return load >= (std::isnan(capacity) ? 1 : capacity) - 1e-9; }

}  // namespace farm::experiments
