#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "engine/model/cluster.hpp"
#include "engine/workload/inputs/trace.hpp"
#include "experiments/traces/describe/rejection.hpp"

namespace farm::experiments::traces {

inline constexpr double not_known = std::numeric_limits<double>::quiet_NaN();

/// Whether a profile counts the job: it asks for a GPU and, in a trace with times, ran.
inline bool is_gpu_job(const Trace& trace, const Submission& job) {
  return trace.requests[job.shape].gpus > 0 && (job.duration > SimTime{} || !trace.has_times);
}

/// Some spans of time, in seconds. Percentiles are exact, by nearest rank.
struct Spread {
  static constexpr std::array percents{10, 50, 90, 99, 100};

  std::int64_t count = 0;
  double mean = not_known;
  std::array<double, percents.size()> percentiles{not_known, not_known, not_known, not_known, not_known};
};

/// The jobs of one range of sizes or run times.
struct Bin {
  std::string label;
  std::int64_t jobs = 0;
  double gpu_hours = 0;
};

/// The jobs that are rejected for one cause.
struct RejectedJobs {
  std::int64_t count = 0;
  Job first;
};

struct LoadOnCluster {
  double gpus = 0;
  double load = not_known;
  std::int64_t jobs_rejected = 0;
  std::map<Rejection, RejectedJobs> rejections;
};

/// What `farm trace` says of a workload. All but the counts of other rows is about its GPU jobs.
struct Profile {
  std::int64_t rows = 0;
  std::int64_t gpu_jobs = 0;
  std::int64_t npu_jobs = 0;                    ///< Beside GPU jobs; alone, they take the place of those.
  std::int64_t cpu_jobs = 0;                    ///< Those that ran.
  std::map<std::string, std::int64_t> skipped;  ///< The other rows, by reason.
  std::int64_t jobs_with_estimate = 0;
  std::int64_t jobs_over_limit = 0;

  double gpus_mean = not_known;
  double gpu_hours = 0;
  double days = not_known;         ///< From the first arrival to the last.
  double mean_demand = not_known;  ///< GPUs in use over those days if no job waited.
  std::vector<Bin> sizes;
  std::vector<Bin> run_times;
  Spread run_time;
  Spread recorded_wait;  ///< Also of the GPU jobs that were still pending.

  double gap_variation = not_known;      ///< The gaps between arrivals: their standard deviation over their mean.
  double hourly_dispersion = not_known;  ///< Arrivals in an hour: their variance over their mean.
  std::vector<double> daily_cycle;       ///< Arrivals by hour of the day, with a mean of 1; empty below two days.

  std::optional<LoadOnCluster> on_cluster;
};

/// Takes time and memory in proportion to the jobs.
Profile profile_of(const Trace& trace, const Cluster* cluster = nullptr);

std::string profile_text(const Trace& trace, const Profile& profile);
std::string profile_json(const Trace& trace, const Profile& profile);

}  // namespace farm::experiments::traces
