#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "engine/kernel/view.hpp"
#include "policies/admission/queue_watch.hpp"

namespace farm::policies {

/// One pass in which each project offers only its first waiting job, even if a limit holds that job. With
/// quotas, each sub-queue has the jobs of one project. Without them, all jobs count as one project's.
class ProjectTurns {
 public:
  ProjectTurns(const View& view, bool by_project)
      : view_(view), by_project_(by_project), seen_in_(view.names().projects.size()) {}

  /// Starts a pass.
  void open() {
    subqueues_.clear();
    watch_ = {};
    for (const int subqueue : view_.queue().subqueues()) subqueues_.push_back({subqueue});
  }

  /// The first in order of the jobs on offer for which `is_wanted(job)` holds, if any.
  template <class IsWanted>
  Waiting next(IsWanted is_wanted) {
    if (watch_.has_changed(view_)) sort_subqueues();
    ++look_;
    Waiting first;
    for (const OpenSubQueue& subqueue : subqueues_) {
      if (std::exchange(seen_in_[project_of(subqueue.id)], look_) == look_) continue;
      if (!is_wanted(subqueue.first.job)) continue;
      first = subqueue.first;
      break;
    }
    watch_.offer(view_, first.job);
    return first;
  }

  /// Passes over that job, and those like it, for the rest of the pass.
  void close_subqueue(const Waiting& job) {
    std::erase_if(subqueues_, [&](const OpenSubQueue& subqueue) { return subqueue.id == job.subqueue; });
  }
  /// The same for only those whose estimates are no shorter.
  void close_longer(const Waiting& job) {
    std::ranges::find(subqueues_, job.subqueue, &OpenSubQueue::id)->limit = job.estimate - SimTime{1};
    watch_ = {};
  }
  /// The same for all of its project's.
  void close_project(const Waiting& job) {
    const NameId project = project_of(job.subqueue);
    std::erase_if(subqueues_, [&](const OpenSubQueue& subqueue) { return project_of(subqueue.id) == project; });
  }

 private:
  struct OpenSubQueue {
    int id;
    SimTime limit = never;  ///< The longest estimate that is still on offer.
    Waiting first;          ///< The first job that is no longer.
  };

  void sort_subqueues() {
    const Queue& queue = view_.queue();
    for (OpenSubQueue& subqueue : subqueues_) subqueue.first = queue.first_within(subqueue.id, subqueue.limit, {});
    std::erase_if(subqueues_, [](const OpenSubQueue& subqueue) { return !subqueue.first; });
    std::ranges::sort(subqueues_, [&](const OpenSubQueue& one, const OpenSubQueue& other) {
      return queue.precedes(one.first, other.first);
    });
  }

  NameId project_of(int subqueue) const {
    return by_project_ ? view_.job(view_.queue().head(subqueue).job).project : 0;
  }

  View view_;
  bool by_project_;
  std::vector<OpenSubQueue> subqueues_;  ///< In the order of their first jobs, unless the watch says otherwise.
  QueueWatch watch_;
  std::vector<std::int64_t> seen_in_;  ///< By project: the last look that met its first job.
  std::int64_t look_ = 0;
};

}  // namespace farm::policies
