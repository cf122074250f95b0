#pragma once

#include <array>
#include <memory>
#include <string>
#include <vector>

#include "engine/model/job.hpp"
#include "engine/model/random.hpp"
#include "engine/workload/inputs/catalog.hpp"
#include "engine/workload/inputs/settings.hpp"

namespace farm {

/// Jobs are made a few at a time, one step after another, which lets the processor overlap the work on them.
struct JobBatch {
  static constexpr int size = 64;

  std::array<Submission, size> jobs;  ///< Complete but for their arrivals.
  std::array<double, size> times;     ///< The arrivals, in mean gaps from the start.
};

/// One replication's endless sequence of jobs from a source.
class JobStream {
 public:
  virtual ~JobStream() = default;

  virtual void next(JobBatch& batch) = 0;
};

/// A source, worked out for a catalog. Its jobs have an estimate only if the source gives one.
class Population {
 public:
  virtual ~Population() = default;

  /// Per job, so their `jobs` sum to 1. In `fill` every job counts as one second long.
  virtual const std::vector<ShapeUse>& uses() const = 0;
  /// In seconds, as if no job had a limit.
  virtual double mean_duration() const = 0;

  virtual std::unique_ptr<JobStream> stream(Seed seed) const = 0;
  /// Any job, each as likely as in the stream.
  virtual Submission draw(Random& random) const = 0;
  /// A job picked in proportion to its duration.
  virtual Submission draw_by_duration(Random& random) const = 0;
};

/// These throw InputError, naming a key under `key`, for a source that gives no jobs or impossible ones.
std::unique_ptr<Population> make_drawn_population(const MixEntry& entry, const WorkloadSettings& settings,
                                                  const std::string& key, Catalog& catalog);
std::unique_ptr<Population> make_resampled_population(const MixEntry& entry, const WorkloadSettings& settings,
                                                      const std::string& key, Catalog& catalog);

}  // namespace farm
