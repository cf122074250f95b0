#pragma once

#include <functional>

#include "analysis/results/run_record.hpp"
#include "analysis/statistics/estimate.hpp"
#include "engine/run/scenario.hpp"
#include "engine/run/simulate.hpp"

namespace farm::experiments {

inline constexpr Quantity capacity_value{"capacity", "share", Better::higher,
                                         "The highest load that the policy can carry"};
inline constexpr Quantity capacity_low{"capacity_low", "share", Better::higher, "The lower end of its interval"};
inline constexpr Quantity capacity_high{"capacity_high", "share", Better::higher, "The upper end of its interval"};

/// The load that a policy can carry on a sampled scenario's cluster and mix, with a 95% interval, as the three
/// metrics above. They are NaN if the mix offers no load. `keep` may leave out some jobs.
///
/// It is measured in one ordinary run, whose arrivals slow down as its queue grows, and so settle at the rate that the
/// policy keeps up with. Its length grows with the jobs of the `replications` that it serves. Where a
/// short run proves too rough, a longer one replaces it.
RunOutput probe_capacity(const Scenario& scenario, const PolicyFactory& policy, const RunOptions& options,
                         int replications, const std::function<JobList(JobList)>& keep = std::identity());

/// From the record of a probe; NaN if it failed.
analysis::Estimate probed_capacity(const analysis::RunRecord& record);

}  // namespace farm::experiments
