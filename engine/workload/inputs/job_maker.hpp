#pragma once

#include <cstdint>

#include "engine/model/job.hpp"
#include "engine/model/random.hpp"
#include "engine/workload/inputs/catalog.hpp"
#include "engine/workload/inputs/settings.hpp"

namespace farm {

/// No arrival is later: about 9,000 years, which leaves room below `never` for every job to run.
inline constexpr SimTime latest_arrival = never / 8;

/// Makes the jobs of each replication in one mode.
class JobMaker {
 public:
  virtual ~JobMaker() = default;

  /// Shapes have the catalog's numbers, and the offered load is not yet set.
  virtual JobList draw(Seed seed) const = 0;
  virtual std::int64_t expected_jobs() const = 0;
};

/// The mean number of GPUs that `load` asks for.
inline double gpus_wanted(double load, const WorkloadSettings& settings, const Catalog& catalog) {
  return load * settings.load_on.value_or(catalog.loaded_devices());
}

}  // namespace farm
