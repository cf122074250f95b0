#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "engine/run/simulate.hpp"
#include "experiments/runner/execute/memory_gate.hpp"
#include "experiments/runner/sweep/planned_runs.hpp"
#include "experiments/runner/execute/recorder.hpp"

namespace farm::experiments {

/// A run that serves a sweep without being one of its rows, such as one that measures a policy's capacity.
struct Probe {
  std::size_t cell = 0;  ///< Lends its scenario, its policy and its seed.
  /// All that shapes its results, as "key = value" lines. Probes with equal settings are made once.
  std::string settings;
  /// Takes the place of `simulate`, and is called from any thread.
  std::function<RunOutput(const Scenario&, const PolicyFactory&, const RunOptions&)> run;
};

struct Task {
  RunId run;
  const Probe* probe = nullptr;
};

/// Makes the runs of one batch, on any threads, no more at once than memory allows.
///
/// A scenario is built when its first task starts and dropped when its last one ends, so tasks should come in the
/// order of their scenarios.
class Simulator {
 public:
  Simulator(const PlannedRuns& planned, const std::vector<Task>& tasks, int threads, const std::atomic<bool>& cancel);

  /// A run that fails gives a record of why. One that is cancelled gives nothing.
  std::optional<analysis::RunRecord> run(const Task& task);

  /// Told once if memory keeps threads idle.
  std::function<void(const std::string&)> on_short_memory = [](const std::string&) {};

 private:
  struct SharedScenario {
    std::mutex mutex;
    std::size_t tasks_left = 0;
    std::shared_ptr<const Scenario> built;
  };

  std::shared_ptr<const Scenario> scenario_for(const Task& task);
  analysis::RunRecord run_within_memory(const Task& task);

  const PlannedRuns& planned_;
  int threads_;
  const std::atomic<bool>& cancel_;
  std::vector<SharedScenario> scenarios_;
  MemoryGate gate_;
  std::atomic<bool> told_of_memory_ = false;
  Recorder recorder_;
};

}  // namespace farm::experiments
