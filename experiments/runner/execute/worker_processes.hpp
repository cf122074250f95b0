#pragma once

#include <atomic>
#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <stdexcept>
#include <string>
#include <vector>

#include "analysis/results/run_record.hpp"

namespace farm::experiments {

/// A worker process ended in the middle of a run. As a crash in a thread would, this ends the whole batch.
class WorkerDied : public std::runtime_error {
 public:
  WorkerDied() : std::runtime_error("a worker process crashed or was killed; every finished run is saved") {}
};

/// Copies of this process, which make runs for its threads. They end with this object, or with the process.
class WorkerProcesses {
 public:
  using Work = std::function<analysis::RunRecord(std::size_t task)>;

  /// Forks with `host().fork`, so no other thread may be at work. The copies do nothing but call `work`.
  WorkerProcesses(int count, const Work& work);

  /// Has an idle process do the task, for at most `count` threads at once. Throws Cancelled or WorkerDied.
  analysis::RunRecord run(std::size_t task, const std::atomic<bool>& cancel);

 private:
  struct Process {
    int id;
    int socket;
  };
  struct Kill {
    void operator()(Process* process) const;
  };

  std::mutex mutex_;
  std::vector<std::unique_ptr<Process, Kill>> idle_;
  std::map<std::string, std::shared_ptr<const analysis::RunLayout>> layouts_;  ///< By their bytes.
};

}  // namespace farm::experiments
