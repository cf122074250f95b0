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

  /// Starts a pass.
  void open() {
    lanes_.clear();
    watch_ = {};
    for (const int lane : view_.queue().lanes()) lanes_.push_back({lane});
  }

  /// The first in order of the jobs on offer for which `is_wanted(job)` holds, if any.
  template <class IsWanted>
  Waiting next(IsWanted is_wanted) {
    if (watch_.has_changed(view_)) sort_lanes();
    ++look_;
    Waiting first;
    for (const OpenLane& lane : lanes_) {
      if (std::exchange(seen_in_[project_of(lane.id)], look_) == look_) continue;
      if (!is_wanted(lane.first.job)) continue;
      first = lane.first;
      break;
    }
    watch_.offer(view_, first.job);
    return first;
  }

  /// Passes over that job, and those like it, for the rest of the pass.
  void close_lane(const Waiting& job) {
    std::erase_if(lanes_, [&](const OpenLane& lane) { return lane.id == job.lane; });
  }
  /// The same for only those whose estimates are no shorter.
  void close_longer(const Waiting& job) {
    std::ranges::find(lanes_, job.lane, &OpenLane::id)->limit = job.estimate - SimTime{1};
    watch_ = {};
  }
  /// The same for all of its project's.
  void close_project(const Waiting& job) {
    const NameId project = project_of(job.lane);
    std::erase_if(lanes_, [&](const OpenLane& lane) { return project_of(lane.id) == project; });
  }

 private:
  struct OpenLane {
    int id;
    SimTime limit = never;  ///< On the estimate.
    Waiting first;          ///< Within that.
  };

  void sort_lanes() {
    const Queue& queue = view_.queue();
    for (OpenLane& lane : lanes_) lane.first = queue.first_within(lane.id, lane.limit, {});
    std::erase_if(lanes_, [](const OpenLane& lane) { return !lane.first; });
    std::ranges::sort(
        lanes_, [&](const OpenLane& one, const OpenLane& other) { return queue.precedes(one.first, other.first); });
  }

  NameId project_of(int lane) const { return by_project_ ? view_.job(view_.queue().head(lane).job).project : 0; }

  View view_;
  bool by_project_;
  std::vector<OpenLane> lanes_;  ///< In the order of their first jobs, unless the watch says otherwise.
  QueueWatch watch_;
  std::vector<std::int64_t> seen_in_;  ///< By project: the last look that met its first job.
  std::int64_t look_ = 0;
};

}  // namespace farm::policies
