#pragma once

#include <cstddef>
#include <functional>
#include <utility>
#include <vector>

#include "experiments/runner/execute/run_request.hpp"
#include "experiments/runner/store/run_store.hpp"

namespace farm::experiments {

/// The one way to have runs made, for sweeps, probes and searches: ask for runs, read their records, ask for more.
///
/// Each run is saved in the store as it ends, and none is made that the store already has. So a caller whose requests
/// depend only on earlier records resumes after a kill just by starting again.
class Evaluator {
 public:
  /// Told ten times a second, from a thread of its own, how far a call of `run` is. What it throws stops the runs.
  using Progress = std::function<void(std::size_t done, std::size_t total)>;

  /// The store must outlive this. Without `progress`, a progress line and the first failures go to standard error.
  Evaluator(RunStore& store, int threads, Progress progress = {})
      : store_(store), threads_(threads), progress_(std::move(progress)) {}

  struct Tally {
    std::size_t made = 0;
    std::size_t failed = 0;  ///< Of those made.
  };
  /// Makes each of the runs that is not stored in full, or that failed before, once.
  ///
  /// Throws Interrupted, or std::system_error if the journal cannot be written; what was saved stays saved. If a run
  /// has not stopped a second after a signal, the process ends here.
  Tally run(const std::vector<RunRequest>& requests);

  /// Of a run that has been asked for. It may be the record of a failure.
  analysis::RunRecord record(const RunRequest& request) const { return store_.read(request.key()); }

 private:
  RunStore& store_;
  int threads_;
  Progress progress_;
};

}  // namespace farm::experiments
