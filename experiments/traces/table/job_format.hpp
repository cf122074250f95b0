#pragma once

#include <functional>
#include <optional>
#include <string_view>

#include "engine/model/cluster.hpp"
#include "engine/model/job.hpp"
#include "experiments/traces/table/columns.hpp"

namespace farm::experiments::traces {

/// How far a job had got by one of its rows, in a log that may have several.
enum class RowState : std::uint8_t {
  unknown,
  held,     ///< Not yet eligible to start.
  pending,  ///< Waiting to start when the log was taken.
  running,
  resized,      ///< It goes on with another size.
  interrupted,  ///< It may have been requeued.
  ended,
  partial,  ///< The row is one of several stretches of the job's run time.
};

/// The part of a record that rules may work out or leave alone, and so is cleared for each row.
struct JobFigures {
  std::optional<SimTime> arrival, start, end, duration, wait, estimate, limit;
  SimTime submit{};  ///< Which tells the attempts of a job apart. It may be before `arrival`.
  Milli gpus = 0;
  Milli allocated_gpus = 0;  ///< If the log has them beside those asked for.
  int min_gpus = 0;
  int max_gpus = 0;
  Milli cpus = 0;
  MiB gpu_memory = 0;
  MiB memory = 0;
  std::optional<MigRequest> profile;
  int workers = 0;
  int priority = 0;
  int global_batch = 0;
  JobType type = JobType::training;
  Accelerator accelerator = Accelerator::gpu;
  RowState state = RowState::unknown;
  bool is_unlimited = false;  ///< Its estimate is to be the log's largest limit.
  bool outlives_log = false;  ///< It is to end at the log's last moment.
  std::string_view skip;      ///< Why the row is left out, to follow the word "rows".
  std::string_view remark;    ///< What was assumed about it, to follow "jobs that".
};

/// What one of Slurm's jobs was submitted with, as far as its row shows.
struct SubmittedWith {
  std::string_view raw_id, name, dependency, reservation;
  std::int32_t throttle = 0;  ///< Of its array.
  bool has_own_hold = false;  ///< By --begin or --hold.
};

/// What one row says of a job. Its texts last until the next row is read.
struct JobRecord : JobFigures {
  std::string_view id, user, project, qos, job_class, pool, models;
  std::string_view cluster, slurm_id;  ///< What rows are joined by, whatever `columns:` makes the id.
  std::string_view constraint;
  bool one_worker_per_node = false;
  const SubmittedWith* submitted_with = nullptr;  ///< Only with `ReadOptions::as_submitted`.
};

/// Applies a format's rules to a record whose bindings have been read.
using Refiner = std::function<void(JobRecord&)>;

/// A kind of job log. Most need only a layout.
struct JobFormat {
  enum class Role : std::uint8_t {
    jobs,
    needs_parts,    ///< Its jobs have their sizes in a table of parts.
    parts,          ///< Rows that add to the job with their id, in another table of the same format name.
    parts_or_jobs,  ///< The same, but each is a job if there is no such table.
  };

  TableLayout layout;
  Refiner (*prepare)(Columns&) = nullptr;
  Role role = Role::jobs;
  bool has_gaps = false;          ///< As published, it has empty or negative cells where other logs would be malformed.
  bool per_worker = false;        ///< GPUs, CPUs and memory are each worker's.
  bool has_whole_gpus = false;    ///< Fewer GPUs than workers are no shares.
  bool has_attempts = false;      ///< A job may have several rows, which `Attempts` joins.
  bool counts_steps = false;      ///< As `Trace::counts_steps`.
  std::string_view without_gpus;  ///< The likely cause, if no job of the log has a GPU.

  /// A user's own table is held to farm's rules; a published log is made to fit them.
  bool is_users_own() const { return layout.bindings.empty(); }
};

}  // namespace farm::experiments::traces
