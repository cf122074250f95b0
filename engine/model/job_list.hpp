#pragma once

#include <vector>

#include "engine/model/job.hpp"

// Jobs with their true run times. No header that a plug-in sees includes this one.
namespace farm {

/// A job with what only the simulator knows.
struct Submission : Job {
  bool measured = true;
  SimTime duration{};  ///< Run time at full speed; positive in a timed run.

  Work work() const { return Work{duration}; }
};

/// What is known of a run's jobs as a whole.
struct JobTotals {
  double offered_load = 0;        ///< Mean GPU demand over the window if no job waited, over capacity.
  double invented_estimates = 0;  ///< The share of measured jobs whose estimate was drawn.
};

struct StartingState;

/// The jobs of one run, by number.
struct JobList {
  std::vector<Submission> jobs;
  JobTotals totals;
  const StartingState* start = nullptr;  ///< Null for an empty cluster. It must outlive the run.
};

}  // namespace farm
