#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "engine/model/starting_state.hpp"
#include "engine/workload/inputs/trace_jobs.hpp"

namespace farm {

/// What a log shows at the moments when its windows open. Jobs with no recorded wait leave no mark.
class LoggedStates {
 public:
  struct Opening {
    std::vector<std::int32_t> present;  ///< The jobs that run or wait, in arrival order. The state numbers them from 0.
    StartingState state;
  };

  /// A window opens as each of `firsts`, which rise, arrives. `shapes` has the final number of each job's.
  LoggedStates(const Trace& trace, const TraceJobs& jobs, std::span<const std::int32_t> firsts,
               std::span<const ShapeId> shapes);
  LoggedStates(const LoggedStates&) = delete;
  LoggedStates& operator=(const LoggedStates&) = delete;

  const Opening& operator[](std::size_t window) const { return openings_[window]; }

 private:
  std::vector<StartingState::EndedJob> ended_;
  std::vector<Opening> openings_;
};

}  // namespace farm
