#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <vector>

#include "experiments/runner/execute/evaluator.hpp"
#include "experiments/runner/store/run_store.hpp"
#include "experiments/runner/sweep/planned_runs.hpp"

namespace farm::experiments {

/// A run that serves a sweep without being one of its rows, such as one that measures a policy's capacity.
struct Probe {
  std::size_t cell = 0;  ///< The probe has this cell's scenario, policy and seed.
  /// All that shapes its results, as "key = value" lines. Probes with equal settings are made once.
  std::string settings;
  RunFunction run;
};

struct SweepOptions {
  std::filesystem::path output;
  int threads = 1;
  Shard shard;
  bool overwrite = false;        ///< Stored runs that are not in the plan may be dropped.
  Evaluator::Progress progress;  ///< Takes the place of the progress line.
};

/// Fills one output with the runs of a plan, batch by batch: ask for runs, look at them, ask for more, and finish.
///
/// What is already stored is not made again, so the same requests resume after any interruption. Members throw
/// Interrupted after SIGINT or SIGTERM, and std::system_error when the disk fails.
class Sweep {
 public:
  /// Takes the output's lock. Throws InputError if another farm has it, or if stored runs would be dropped.
  Sweep(const Plan& plan, SweepOptions options);

  const PlannedRuns& planned() const { return planned_; }
  const SweepOptions& options() const { return options_; }
  /// Those of the runs that have yet to be made.
  std::vector<RunId> missing(const std::vector<RunId>& runs) const;

  /// Each replication must be below its cell's `replications`.
  void run(const std::vector<RunId>& runs);
  void run(const std::vector<Probe>& probes);
  /// Of something that has been run. It may be the record of a failure.
  analysis::RunRecord record(const RunId& run) const { return store_.read(planned_.key(run)); }
  analysis::RunRecord record(const Probe& probe) const;

  /// Adds a column to `/runs`, given a value for each cell of the plan.
  void add_cell_column(analysis::Column column) { cell_columns_.push_back(std::move(column)); }

  struct Outcome {
    std::size_t runs = 0;    ///< In the file.
    std::size_t made = 0;    ///< By this process.
    std::size_t failed = 0;  ///< Of those made.
  };
  /// Writes the results file, with every stored run of the plan and the probes that were asked for.
  Outcome finish();

 private:
  std::vector<RunId> stored_runs() const;

  PlannedRuns planned_;
  SweepOptions options_;
  RunStore store_;
  Evaluator evaluator_;
  std::set<std::string> probe_settings_;
  std::vector<analysis::Column> cell_columns_;
  Outcome outcome_;
};

}  // namespace farm::experiments
