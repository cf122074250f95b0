#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/model/cluster.hpp"
#include "engine/model/job.hpp"
#include "engine/model/names.hpp"
#include "engine/model/shape.hpp"
#include "engine/workload/random.hpp"
#include "engine/workload/settings.hpp"
#include "engine/workload/trace.hpp"

namespace farm {

/// A workload worked out for one cluster. Immutable, so all runs of a scenario share it.
class Workload {
 public:
  /// Throws InputError, with the spec key at fault, for settings that no run could follow.
  Workload(const WorkloadSettings& settings, const Cluster& cluster);

  Mode mode() const;
  /// Every request that a run can meet, sorted, with its shares of the jobs and of the GPU time.
  const std::vector<Shape>& shapes() const;
  const JobNames& names() const;
  /// About how many jobs a run has, for estimates of time and memory.
  std::int64_t expected_jobs() const;
  /// Of a sample, the mean of `offered_load` over all seeds; 0 in other modes.
  double expected_load() const;
  /// With `windows`, how many there are: the default number of replications, and the most there can be.
  std::optional<int> window_count() const;
  /// For the user, such as how many jobs of a trace are left out and why.
  const std::vector<std::string>& notes() const;

  /// The jobs of one replication, each with an estimate. Those that cannot run are included; the engine rejects them.
  JobList draw(Seed seed) const;
  /// The id that users know the job by: the trace's, or else its number.
  std::string id_of(const Job& job, JobId number) const;

 private:
  struct Parts;
  std::shared_ptr<const Parts> parts_;
};

}  // namespace farm
