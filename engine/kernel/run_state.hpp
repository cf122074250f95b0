#pragma once

#include <functional>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "engine/kernel/progress.hpp"
#include "engine/kernel/view.hpp"
#include "engine/model/job_list.hpp"

namespace farm {

/// A job's first start and its end; `never` until they happen.
struct Lifetime {
  SimTime start = never;
  SimTime end = never;
};

/// All that is true of a run at one moment. The simulation changes it, observers and effects read it, and policies see
/// a part of it through a View.
struct RunState : SchedulerState {
  /// An empty cluster, at the arrival time of job 0, before which no job may come. The cluster, shapes and texts must
  /// outlive it.
  RunState(const Cluster& of_cluster, std::span<const Shape> of_shapes, const JobTexts& of_texts, Seed of_seed,
           std::vector<Submission> of_jobs)
      : SchedulerState{of_cluster,
                       of_shapes,
                       of_texts,
                       of_seed,
                       reinterpret_cast<const std::byte*>(of_jobs.data()),
                       sizeof(Submission),
                       std::vector<JobState>(of_jobs.size())},
        jobs(std::move(of_jobs)) {
    if (!jobs.empty()) now = jobs.front().arrival;
  }
  RunState(const RunState&) = delete;
  RunState& operator=(const RunState&) = delete;

  const Submission& job(JobId id) const { return jobs[id]; }
  /// The id that users know the job by.
  std::string id_of(JobId id) const { return texts.id_of(job(id), id); }
  /// All the time that a job that has ended spent off the GPUs.
  SimTime wait_of(JobId id) const { return lifetimes[id].end - job(id).arrival - states[id].ran; }
  /// Of a running job, brought up to now.
  Progress progress_of(JobId id) const;
  /// All that a job that was not killed has done by now, and the part of it that a fault could not undo.
  Work work_done(JobId id) const;
  Work work_saved(JobId id) const;
  /// Lets policies find something, which must outlive them, by its type.
  template <class Fact>
  void publish(const Fact& fact) {
    published.emplace_back(&fact);
  }

  std::vector<Submission> jobs;
  std::vector<Lifetime> lifetimes = std::vector<Lifetime>(jobs.size());
  std::vector<Progress> progress;  ///< By slot.
  Milli allocated = 0;             ///< GPUs held by jobs.
  SimTime round{};                 ///< The longest that the policy puts a decision off.

  std::map<std::pair<ShapeId, Milli>, ShapeId> granted_ids;  ///< By the shape asked for, and the size.
  std::function<SimTime(JobId)> restart_cost;                ///< Of a job that is reallocated; nothing if unset.
};

}  // namespace farm
