#pragma once

#include <string>
#include <string_view>

#include "experiments/forecast/snapshot.hpp"

namespace farm::experiments {

/// The id of a job that has not been sent yet.
inline constexpr std::string_view unsent_id = "new";

/// Adds the job that sbatch would make of these options at the snapshot's moment. Without an account or a QOS, it has
/// those of the user's latest job in the log. Throws InputError, also for an option that a forecast cannot honour.
void add_unsent_job(std::string_view options, const std::string& user, const traces::Site& site, const Trace& log,
                    Snapshot& snapshot);

}  // namespace farm::experiments
