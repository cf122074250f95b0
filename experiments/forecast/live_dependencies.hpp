#pragma once

#include <vector>

#include "experiments/forecast/snapshot.hpp"

namespace farm::experiments {

/// The dependencies that a snapshot's jobs still have on one another, with each job's place as its row. Every job that
/// is depended on is taken to succeed. One that needs a job with an obstacle gets an obstacle too.
std::vector<Dependency> link_live_jobs(std::vector<LiveJob>& jobs);

}  // namespace farm::experiments
