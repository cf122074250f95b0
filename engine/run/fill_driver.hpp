#pragma once

#include "engine/run/simulate.hpp"

namespace farm {

/// A fill: jobs come one by one, and each is placed at once and stays for good, or else is dropped. To the kernel it is
/// a run of endless jobs that arrive a tick apart, which ends with the last arrival.
RunOutput fill_cluster(const Scenario& scenario, JobList jobs, const PolicyFactory& make_policy,
                       const RunOptions& options);

}  // namespace farm
