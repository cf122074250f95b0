#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

// Slurm, through its own commands. Their complaints go straight to standard error.
namespace farm::experiments::slurm {

/// The most tasks that the site allows in one array, or Slurm's default if it cannot be asked.
int array_limit();
/// In MiB; nothing if Slurm does not say. A site that does not declare memory gives its nodes 1.
std::optional<int> largest_node_memory();

/// Runs an sbatch command that has --parsable, and gives the job as "ID" or "ID;CLUSTER". Throws std::runtime_error.
std::string queue_job(const std::vector<std::string>& sbatch);
std::string job_id(const std::string& job);

/// How many of the job's tasks are in each state, such as PENDING; empty once it has left the queue.
/// Throws std::runtime_error if Slurm cannot be asked.
std::map<std::string, int> queued_tasks(const std::string& job);

}  // namespace farm::experiments::slurm
