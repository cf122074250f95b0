#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "engine/workload/inputs/catalog.hpp"
#include "engine/workload/inputs/settings.hpp"
#include "engine/workload/inputs/trace.hpp"

namespace farm {

/// The jobs of a trace that a workload uses, in arrival order and in its catalog's numbers. They are not copied.
class TraceJobs {
 public:
  /// Throws InputError, naming `key`, if the trace has none.
  TraceJobs(std::shared_ptr<const Trace> trace, const WorkloadSettings& settings, const std::string& key,
            Catalog& catalog);

  std::int32_t size() const { return static_cast<std::int32_t>(places_.size()); }
  SimTime arrival(std::int32_t index) const { return trace_->jobs[places_[index]].arrival; }

  void copy(std::int32_t index, Submission& job) const {
    job = trace_->jobs[places_[index]];
    job.measured = requests_[job.shape].measured;
    job.shape = requests_[job.shape].shape;
    job.user = users_[job.user];
    job.project = projects_[job.project];
    job.qos = qos_[job.qos];
    job.job_class = classes_[job.job_class];
  }
  Submission operator[](std::int32_t index) const {
    Submission job;
    copy(index, job);
    return job;
  }

  /// Per job, so their `jobs` sum to 1. In `fill` every job counts as one second long.
  const std::vector<ShapeUse>& uses() const { return uses_; }

 private:
  struct RequestRole {
    ShapeId shape = 0;
    bool measured = true;
  };

  void select(const WorkloadSettings& settings, const std::string& key, Catalog& catalog);

  std::shared_ptr<const Trace> trace_;
  std::vector<std::int32_t> places_;
  std::vector<RequestRole> requests_;
  std::vector<NameId> users_;
  std::vector<NameId> projects_;
  std::vector<NameId> qos_;
  std::vector<NameId> classes_;
  std::vector<ShapeUse> uses_;
};

/// How long a job holds its GPUs if nothing slows it.
inline SimTime time_held(const Submission& job) { return min_time(job.duration, job.limit); }

}  // namespace farm
