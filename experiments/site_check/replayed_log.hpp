#pragma once

#include <array>
#include <functional>
#include <string>
#include <vector>

#include "engine/kernel/observer.hpp"
#include "engine/run/scenario.hpp"

namespace farm::experiments {

inline constexpr std::array<const char*, 4> check_groupings{"partition", "account", "qos", "size"};

/// A log's jobs that have a recorded wait and that the model can run, with their waits in several replays.
struct ReplayedLog {
  struct LoggedJob {
    std::int32_t row = 0;
    double arrival = 0;  ///< In seconds, as are all times here.
    double wait = 0;
    double run_time = 0;
    /// Its shares of the cluster's GPUs and CPUs.
    std::array<double, 2> shares{};
    std::array<NameId, check_groupings.size()> groups{};
  };

  std::vector<LoggedJob> jobs;            ///< In arrival order.
  std::vector<std::vector<float>> waits;  ///< By replication and job.
  std::array<Names, check_groupings.size()> group_names;
  int rejected = 0;  ///< Further jobs, which really ran.
  std::string rejection_cause;
};

/// Makes one replication, which the observers hear. Called from many threads at once.
using ReplicationMaker = std::function<void(int replication, std::vector<Observer*> observers)>;

/// Whether the scenario replays a whole log at its own times, and the log has waits.
bool can_be_checked(const Scenario& scenario);

ReplayedLog replay_log(const Scenario& scenario, int replications, const ReplicationMaker& make_run);

}  // namespace farm::experiments
