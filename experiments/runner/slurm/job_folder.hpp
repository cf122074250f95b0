#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "experiments/runner/sweep/planned_runs.hpp"

namespace farm::experiments::slurm {

/// What is remembered of the last submission.
struct SubmittedJobs {
  std::size_t runs = 0;
  int shards = 0;         ///< 0 if there was none.
  std::string array_job;  ///< Empty if it was not needed, or was refused.
  std::string merge_job;
};

/// Holds all that the jobs for one output use and leave: snapshots, scripts, shards and logs.
class JobFolder {
 public:
  explicit JobFolder(const std::filesystem::path& output) : path_(std::filesystem::absolute(output) += ".slurm") {}

  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path spec() const { return path_ / "spec.yaml"; }
  std::filesystem::path plugin(std::size_t place, const std::filesystem::path& original) const;
  std::filesystem::path task_script() const { return path_ / "task.sh"; }
  std::filesystem::path merge_script() const { return path_ / "merge.sh"; }
  std::filesystem::path shard_stem() const { return path_ / "runs"; }
  std::filesystem::path shard(const Shard& shard) const { return shard.file_name(shard_stem().string()); }

  SubmittedJobs last_submission() const;
  void remember(const SubmittedJobs& submission) const;

 private:
  std::filesystem::path path_;
};

/// The shards whose names start with `stem` and that have a file or a journal, by the names of their files.
std::vector<std::filesystem::path> shards_named(const std::filesystem::path& stem);

}  // namespace farm::experiments::slurm
