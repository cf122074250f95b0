#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "experiments/runner/execute/memory_gate.hpp"
#include "experiments/runner/execute/recorder.hpp"
#include "experiments/runner/execute/run_request.hpp"
#include "experiments/runner/execute/worker_processes.hpp"

namespace farm::experiments {

/// As `simulate`, with the metrics that plug-ins declare.
RunOutput simulate_with_own_metrics(const Scenario& scenario, const PolicyFactory& policy, RunOptions options);

/// Makes the runs of one batch, on any threads, no more at once than memory allows.
///
/// A scenario is built when its first run starts and dropped when its last one ends, so requests should come in the
/// order of their scenarios. Inside an interpreter, each thread has its runs made by a process of its own.
class Simulator {
 public:
  /// The requests must outlive this.
  Simulator(const std::vector<RunRequest>& requests, int threads, const std::atomic<bool>& cancel);

  /// Makes one of those very requests. A run that fails gives a record of why. One that is cancelled gives nothing.
  std::optional<analysis::RunRecord> run(const RunRequest& request);

  /// Told once if memory keeps threads idle.
  std::function<void(const std::string&)> on_short_memory = [](const std::string&) {};

 private:
  struct SharedScenario {
    std::mutex mutex;
    std::size_t runs_left = 0;
    std::shared_ptr<const Scenario> built;
  };

  std::shared_ptr<const Scenario> scenario_for(const RunRequest& request);
  analysis::RunRecord run_within_memory(const RunRequest& request);

  analysis::RunRecord run_as_worker(const RunRequest& request);

  const std::vector<RunRequest>& requests_;
  int threads_;
  const std::atomic<bool>& cancel_;
  std::map<ScenarioSource, SharedScenario> scenarios_;
  MemoryGate gate_;
  std::atomic<bool> told_of_memory_ = false;
  Recorder recorder_;
  std::unique_ptr<WorkerProcesses> processes_;  ///< Null also within each of them.
  const RunRequest* last_as_worker_ = nullptr;
};

}  // namespace farm::experiments
