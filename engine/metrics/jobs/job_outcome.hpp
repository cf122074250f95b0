#pragma once

#include "engine/model/job_list.hpp"

namespace farm {

/// What became of a measured job that was not rejected.
struct JobOutcome {
  const Submission& job;
  SimTime wait;  ///< All its time off the GPUs.
  SimTime ran;   ///< All its time on them.
  bool killed;

  SimTime end() const { return job.arrival + wait + ran; }
};

}  // namespace farm
