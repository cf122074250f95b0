#include "engine/kernel/stall_detector.hpp"

#include <algorithm>

namespace farm {

[[gnu::noinline]] bool StallDetector::finds_no_progress() {
  if (quiet_instants_ % patience_ != 0 || state_.queue.size() + state_.running_count == 0) return false;
  double saved = 0;
  double done = 0;
  for (JobId job = 0; job < state_.job_count(); ++job) {
    saved += to_seconds(state_.work_saved(job));
    done += to_seconds(state_.work_done(job));
  }
  const bool is_first_look = quiet_instants_ == patience_;
  if (!is_first_look && saved <= most_saved_ && done <= most_done_) return true;
  most_saved_ = saved;
  most_done_ = is_first_look ? done : std::max(done, most_done_);
  return false;
}

}  // namespace farm
