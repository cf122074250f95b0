#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/workload/inputs/source.hpp"
#include "engine/workload/inputs/trace.hpp"

namespace farm {

inline constexpr std::int64_t most_jobs = 200'000'000;  ///< In one run.
inline constexpr int most_sources = 256;                ///< In one mix.

enum class Mode : std::uint8_t { sample, replay, batch, fill };
inline constexpr std::array<const char*, 4> mode_names{"sample", "replay", "batch", "fill"};
enum class MixBy : std::uint8_t { jobs, gpu_time };
/// What becomes of jobs with no GPU in timed modes.
enum class CpuJobs : std::uint8_t { skip, background, measure };
/// What policies are told of run times: the jobs' own or invented estimates, predictions from finished jobs,
/// nothing, or the truth.
enum class Estimates : std::uint8_t { given, history, none, exact };

/// `workload.elastic`: the range of sizes for each job of whole GPUs that states none.
struct Elasticity {
  double factor = 1;  ///< From the job's request over this to its request times this,
  int min_gpus = 1;   ///< but within these two, unless the request itself is outside.
  int max_gpus = 1;

  Request applied_to(Request request) const;
};

struct MixEntry {
  std::string name;  ///< Keys its random streams, and names it in messages as `sources.<name>`.
  double share = 1;  ///< Shares need not sum to 1, and may be 0.
  Source source;
};

/// Sends the jobs that meet all its conditions to a pool, if that could hold them.
struct Route {
  std::string pool;
  bool keeps_pools = false;           ///< The jobs may still run in their own pools too.
  std::vector<std::string> from;      ///< Pools, of which a job must list one; empty for any.
  std::vector<std::string> projects;  ///< Empty for any.
  SimTime min_time{};                 ///< Of the time limit.
  SimTime max_time = never;
  Milli min_gpus = 0;
  Milli max_gpus = unlimited;
  Milli max_cpus = unlimited;
  std::int64_t max_nodes = unlimited;
};

/// The `workload` keys of a spec, with the sources that they name.
struct WorkloadSettings {
  Mode mode = Mode::replay;
  /// Either this or a mix. `replay` needs a trace; `sample` takes one as a mix of that trace alone.
  std::shared_ptr<const Trace> trace;
  std::vector<MixEntry> mix;
  MixBy mix_by = MixBy::jobs;
  std::int64_t jobs = 10'000;  ///< Drawn from the mix in `sample` and `batch`, warm-up included.
  double warmup = 0.1;         ///< The share of a sample's arrivals that is not measured.

  /// Offered GPU time over capacity; in `fill`, requested GPUs over capacity (1 if unset). `sample` needs this or a
  /// rate.
  std::optional<double> load;
  std::optional<double> rate;     ///< Jobs an hour.
  std::optional<double> load_on;  ///< The GPUs that `load` refers to; unset (`each`) means the cluster's own.

  SimTime jitter = std::chrono::seconds{60};  ///< How far a replay's later replications shift each arrival.
  std::optional<SimTime> windows;             ///< Each such period of a replay is a replication, with no jitter.

  CpuJobs cpu_jobs = CpuJobs::skip;
  Estimates estimates = Estimates::given;
  double estimate_error = 10;  ///< A missing estimate is the run time times a log-uniform factor from 1 to this.
  double estimate_noise = 1;   ///< Every estimate is multiplied by a log-uniform factor from 1 / this to this.

  std::optional<Elasticity> elastic;

  std::vector<Route> routes;  ///< The first that a job meets decides.
};

/// Throws InputError, with the spec key at fault, for a value out of range or keys that do not go together.
void check_settings(const WorkloadSettings& settings);

}  // namespace farm
