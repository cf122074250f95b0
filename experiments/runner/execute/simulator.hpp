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

namespace farm::experiments {

/// Makes the runs of one batch, on any threads, no more at once than memory allows.
///
/// A scenario is built when its first run starts and dropped when its last one ends, so requests should come in the
/// order of their scenarios.
class Simulator {
 public:
  Simulator(const std::vector<RunRequest>& requests, int threads, const std::atomic<bool>& cancel);

  /// A run that fails gives a record of why. One that is cancelled gives nothing.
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

  int threads_;
  const std::atomic<bool>& cancel_;
  std::map<ScenarioSource, SharedScenario> scenarios_;
  MemoryGate gate_;
  std::atomic<bool> told_of_memory_ = false;
  Recorder recorder_;
};

}  // namespace farm::experiments
