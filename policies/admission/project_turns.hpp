#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "engine/simulation/view.hpp"
#include "policies/admission/queue_watch.hpp"

namespace farm::policies {

/// One pass in which each project offers only its first waiting job, whether or not that passes the gates. Needs lanes
/// that do not mix projects, as the gate of the quotas makes them; without it all jobs count as one project's.
class ProjectTurns {
 public:
  ProjectTurns(const View& view, bool by_project)
      : view_(view), by_project_(by_project), seen_in_(view.names().projects.size()) {}

  /// Starts a pass over the jobs of at most `most_gpus`.
  void open(Milli most_gpus) {
    lanes_.clear();
    watch_ = {};
    for (const int lane : view_.queue().lanes()) {
      if (view_.queue().lane(lane).gpus > most_gpus) break;
      lanes_.push_back(lane);
    }
  }

  /// The first in order of the jobs on offer for which `is_wanted(job)` holds, if any.
  template <class IsWanted>
  Waiting next(IsWanted is_wanted) {
    if (watch_.has_changed(view_)) sort_lanes();
    ++look_;
    Waiting first;
    for (const int lane : lanes_) {
      if (std::exchange(seen_in_[project_of(lane)], look_) == look_) continue;
      if (!is_wanted(view_.queue().head(lane).job)) continue;
      first = view_.queue().head(lane);
      break;
    }
    watch_.offer(view_, first.job);
    return first;
  }

  /// Passes over that job, and those like it, for the rest of the pass.
  void close_lane(const Waiting& job) { std::erase(lanes_, job.lane); }
  /// The same for all of its project's.
  void close_project(const Waiting& job) {
    const NameId project = project_of(job.lane);
    std::erase_if(lanes_, [&](int lane) { return project_of(lane) == project; });
  }

 private:
  void sort_lanes() {
    const Queue& queue = view_.queue();
    std::erase_if(lanes_, [&](int lane) { return !queue.head(lane); });
    std::ranges::sort(lanes_, [&](int one, int other) { return queue.precedes(queue.head(one), queue.head(other)); });
  }

  NameId project_of(int lane) const { return by_project_ ? view_.job(view_.queue().head(lane).job).project : 0; }

  View view_;
  bool by_project_;
  std::vector<int> lanes_;  ///< In the order of their heads, unless the watch says otherwise.
  QueueWatch watch_;
  std::vector<std::int64_t> seen_in_;  ///< By project: the last look that met its first job.
  std::int64_t look_ = 0;
};

}  // namespace farm::policies
