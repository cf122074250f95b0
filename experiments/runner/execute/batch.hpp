#pragma once

#include <vector>

#include "experiments/runner/store/run_store.hpp"
#include "experiments/runner/execute/simulator.hpp"

namespace farm::experiments {

/// Makes the runs and saves each as it ends, showing progress. Gives how many failed.
/// Throws Interrupted, or std::system_error if the journal cannot be written; what was saved stays saved.
/// If a run has not stopped a second after a signal, the process ends here.
std::size_t run_batch(const PlannedRuns& planned, std::vector<Task> tasks, int threads, RunStore& store);

}  // namespace farm::experiments
