#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/model/job.hpp"
#include "engine/workload/distributions/distribution.hpp"
#include "engine/workload/inputs/trace.hpp"

namespace farm {

/// Names to draw from; with none, jobs get the empty name.
using NameChoice = std::vector<Weighted<std::string>>;

/// Jobs whose properties are drawn independently of one another. Several classes link size to run time.
/// Continuous distributions of GPUs, CPUs and memory are cut into a few levels, so that distinct requests stay few.
struct SizeClass {
  double share = 1;  ///< Of its source's jobs; shares need not sum to 1.

  Distribution gpus = Constant{1};        ///< In GPUs, for the whole job: a share, a whole number, or 0.
  Distribution gpu_memory = Constant{0};  ///< MiB on each GPU; 0 takes the same share of memory as of the device.
  Distribution cpus = Constant{0};        ///< Cores.
  bool cpus_are_per_gpu = false;          ///< Otherwise the job's total.
  Distribution memory = Constant{0};      ///< MiB of host memory.
  bool memory_is_per_gpu = false;         ///< Otherwise the job's total.
  int workers = 0;
  int min_gpus = 0;  ///< With `max_gpus`, the range of an elastic job, which is widened to hold its `gpus`; 0 for none.
  int max_gpus = 0;
  std::vector<std::string> models;
  std::string pool;
  Accelerator accelerator = Accelerator::gpu;

  Distribution duration = Constant{0};          ///< Seconds. Its mean must be positive, except in `fill`.
  std::optional<Distribution> estimate;         ///< Seconds. With neither this nor a factor, estimates are invented.
  std::optional<Distribution> estimate_factor;  ///< The estimate over the run time.
  SimTime limit = never;

  JobType type = JobType::training;
  std::vector<Weighted<int>> priority;  ///< With none, 0.
  NameChoice user;
  NameChoice project;
  NameChoice qos;
  NameChoice job_class;
};

/// When jobs arrive, at any mean rate. The defaults are a Poisson process.
struct Arrivals {
  Distribution burst_size = Constant{1};  ///< Jobs in a burst, with a mean of at least 1.
  double burst_time = 0;  ///< The share of time that bursts take up, 0 to 1. At 0 a burst's jobs arrive at once.
  /// The chance, below 1, that a burst's next job repeats the last one's request and labels, with a similar run time.
  double similarity = 0;
  std::vector<double> daily;  ///< Relative rates over equal parts of the day from midnight, such as 24; empty is flat.
  /// The sources of a mix that set this follow one daily cycle, the mean of theirs. For logs with no known midnight.
  bool blend_daily = false;
};

/// What `arrivals: bursty` stands for.
Arrivals bursty_arrivals();
/// What `arrivals: daily` stands for: Poisson arrivals, three times as frequent at 14:00 as at 02:00.
Arrivals daily_arrivals();

/// Where jobs come from: a trace, or else distributions.
struct Source {
  std::vector<SizeClass> sizes;
  Arrivals arrivals;

  std::shared_ptr<const Trace> trace;      ///< If set, the two above are not used.
  SimTime block = std::chrono::hours{24};  ///< The trace is resampled in stretches this long.
};

}  // namespace farm
