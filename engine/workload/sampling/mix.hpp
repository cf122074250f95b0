#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "engine/workload/inputs/job_maker.hpp"
#include "engine/workload/sampling/arrivals.hpp"
#include "engine/workload/sampling/population.hpp"

namespace farm {

/// The sources of a workload that have a share in it.
struct Mix {
  struct Member {
    std::string name;
    std::uint8_t place = 0;  ///< In the settings' mix.
    double share = 0;        ///< Of the jobs; they sum to 1.
    std::unique_ptr<Population> population;
    DailyCycle cycle;
  };

  /// Takes a trace as a mix of that trace alone. Counts the jobs in the catalog.
  Mix(const WorkloadSettings& settings, Catalog& catalog);

  std::vector<Member> members;  ///< By name, so that the order in which a spec lists them changes no draw.
  double load_per_job = 0;      ///< Mean GPU-seconds (GPUs in `fill`), where a job that cannot run counts as none.
  double mean_duration = 0;     ///< Seconds.
};

/// Modes `sample` and `batch` on a mix.
class MixSample final : public JobMaker {
 public:
  MixSample(const WorkloadSettings& settings, Catalog& catalog);

  JobList draw(Seed seed) const override;
  std::int64_t expected_jobs() const override;
  /// The mean number of GPUs that a sample asks for.
  double expected_gpus() const { return rate_ * mix_.load_per_job; }
  /// The sequence of jobs without the load's part in it: no warm start, and all at time 0.
  JobList draw_untimed(Seed seed) const;

 private:
  /// Adds the jobs that would be running at `start` if none had ever waited, oldest first, with the time they have
  /// left.
  void add_running_jobs(Seed seed, double start, JobList& list) const;
  void add_arrivals(Seed seed, double start, bool timed, JobList& list) const;

  Mix mix_;
  std::vector<bool> can_run_;  ///< By shape.
  std::int64_t jobs_;
  std::int64_t unmeasured_;
  double estimate_error_;
  double rate_ = 0;  ///< Jobs a second; 0 in a batch.
};

}  // namespace farm
