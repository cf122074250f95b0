#pragma once

#include <functional>

#include "analysis/statistics/estimate.hpp"
#include "engine/run/scenario.hpp"
#include "engine/run/simulate.hpp"

namespace farm::experiments {

/// The load that a policy can carry on a sampled scenario's cluster and mix, with a 95% interval; NaN if the mix offers
/// no load. `keep` may leave out some jobs.
///
/// It is measured in one ordinary run, whose arrivals slow down as its queue grows, and so settle at the rate that the
/// policy keeps up with. Its length follows from that of the `replications` it serves, and not from their load.
analysis::Estimate probe_capacity(const Scenario& scenario, const PolicyFactory& policy, const RunOptions& options,
                                  int replications, const std::function<JobList(JobList)>& keep = std::identity());

}  // namespace farm::experiments
