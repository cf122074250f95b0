#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/model/cluster.hpp"
#include "engine/model/job.hpp"
#include "engine/model/random.hpp"
#include "engine/model/shape.hpp"
#include "engine/workload/inputs/settings.hpp"
#include "engine/workload/inputs/trace.hpp"

namespace farm {

/// A workload worked out for one cluster. Immutable, so all runs of a scenario share it.
class Workload {
 public:
  /// Throws InputError, with the spec key at fault, for settings that no run could follow.
  Workload(const WorkloadSettings& settings, const Cluster& cluster);

  Mode mode() const;
  /// Every request that a run can meet, sorted, with its shares of the jobs and of the GPU time.
  const std::vector<Shape>& shapes() const;
  /// The kind of device that the load speaks of.
  Accelerator loaded_kind() const;
  const JobTexts& texts() const;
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

 private:
  struct Parts;
  std::shared_ptr<const Parts> parts_;
};

}  // namespace farm
