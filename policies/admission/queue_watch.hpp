#pragma once

#include "engine/kernel/view.hpp"

namespace farm::policies {

/// Tells a pass that keeps sub-queues sorted when their order may have changed, which any start or stop can do.
class QueueWatch {
 public:
  /// The pass hands this job on, to be started if it can be.
  void offer(const View& view, JobId job) {
    offered_ = job;
    waiting_ = view.queue().size();
  }
  bool has_changed(const View& view) const {
    return view.queue().size() != waiting_ || (offered_ != no_job && view.is_running(offered_));
  }

 private:
  JobId offered_ = no_job;
  std::int64_t waiting_ = -1;
};

}  // namespace farm::policies
