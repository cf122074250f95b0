#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "engine/workload/inputs/trace.hpp"
#include "experiments/traces/site/site.hpp"

namespace farm::experiments {

/// A job that runs or waits, or one task of an array. Its times count from 1970.
struct LiveJob {
  std::string id;  ///< As squeue shows it: "123", or "123_4" for a task.
  std::string raw_id;
  std::string array;  ///< The id that a task shares with the others of its array.
  std::string name;
  std::string user;
  std::string account;
  std::string qos;
  Request request;
  std::optional<SimTime> time_limit;
  int nice = 0;
  int throttle = 0;
  std::string reservation;
  std::string dependency;  ///< In Slurm's words, such as "afterok:12(unfulfilled)".
  SimTime submitted{};
  SimTime eligible{};            ///< Not before it was submitted.
  std::optional<SimTime> start;  ///< If it runs.
  std::vector<std::string> hosts;
  std::string obstacle;  ///< Why it cannot start unless someone acts, if so.
};

/// A site at one moment.
struct Snapshot {
  struct Usage {
    std::string user;
    std::string account;
    double billing_seconds = 0;
  };

  SimTime taken_at{};  ///< Since 1970.
  std::vector<LiveJob> jobs;
  std::vector<Usage> usage;  ///< Empty without sshare.txt.
};

/// From a site folder's taken-at.txt, scontrol-job.txt and sshare.txt. Throws InputError.
Snapshot read_snapshot(const std::filesystem::path& folder, const traces::Site& site);

/// Adds the job of a record of `scontrol show job`, or each of its tasks, unless it has ended. Throws InputError.
void add_live_jobs(const traces::SlurmRecord& record, const traces::Site& site, Snapshot& snapshot);

/// The record of the partition that a list names first, or of the default one if it is empty. Null if there is none.
const traces::SlurmRecord* partition_named(std::string_view list, const traces::Site& site);

/// The GPUs that one of Slurm's lists asks for, such as "gres/gpu:a100:2", "gpu" or "cpu=4,gres/gpu=2".
struct GpuCount {
  std::int64_t count = 0;
  std::string model;
};
GpuCount gpus_in(const traces::SlurmRecord& record, std::string_view field);

}  // namespace farm::experiments
