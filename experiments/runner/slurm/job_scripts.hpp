#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "experiments/runner/slurm/job_folder.hpp"

namespace farm::experiments::slurm {

/// What the user asks of `farm submit`.
struct SubmitRequest {
  std::filesystem::path spec;
  std::vector<std::string> overrides;
  std::vector<std::string> plugins;
  std::filesystem::path output;
  bool overwrite = false;
  std::optional<int> shards;
  std::optional<int> at_once;               ///< The most tasks that may run at a time.
  int cpus = 1;                             ///< For each task.
  bool estimate_memory = true;              ///< False if the user has chosen the memory.
  std::vector<std::string> sbatch_options;  ///< For both jobs, a word each.
};

/// The job array and the merge job of one submission.
struct Jobs {
  const SubmitRequest& request;
  JobFolder folder;
  std::string name;
  std::string plan_hash;
  int shards = 0;
  std::vector<int> tasks;        ///< The shards that have work left.
  std::int64_t task_memory = 0;  ///< In MiB; 0 leaves it to the user and the site.
  std::int64_t merge_memory = 0;

  std::vector<std::string> array_command() const;
  /// `array_job` is empty if there is nothing to wait for.
  std::vector<std::string> merge_command(const std::string& array_job) const;
  std::string task_script() const;
  std::string merge_script() const;
};

}  // namespace farm::experiments::slurm
