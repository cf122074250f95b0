#pragma once

#include <span>
#include <vector>

#include "engine/model/units.hpp"

namespace farm {

/// How a run opens, if not on an empty cluster. Such a run publishes this.
///
/// The jobs that are there at the opening arrive before it, at their real times, so that they have their ages. Those
/// that already run are started for the policy, also at their real times. Listeners hear of all this as usual, and the
/// policy's first decision is at `time`.
struct StartingState {
  struct RunningJob {
    JobId job = no_job;
    SimTime since{};            ///< Before `time`, and not before the job's arrival.
    std::vector<NodeId> nodes;  ///< By written number. If they cannot hold it, it runs where it fits, or else waits.
  };
  /// A job that ended by `time`, and is not in the run.
  struct EndedJob {
    NameId user = 0;
    NameId project = 0;
    NameId qos = 0;
    ShapeId shape = 0;
    SimTime start{};
    SimTime end{};
  };
  /// What a user has been charged in a project by `time`, with decay and with the running jobs: sshare's RawUsage.
  struct Balance {
    NameId user = 0;
    NameId project = 0;
    double billing_seconds = 0;
  };

  SimTime time{};
  std::vector<RunningJob> running;  ///< By rising `since`.
  std::span<const EndedJob> ended;  ///< Past usage, which each policy weighs by its own rules.
  std::vector<Balance> balances;    ///< If there are any, they stand for all past usage.
};

}  // namespace farm
