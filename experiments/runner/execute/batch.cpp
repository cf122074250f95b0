#include "experiments/runner/execute/batch.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>

#include "experiments/runner/execute/fan_out.hpp"
#include "experiments/runner/store/interruption.hpp"
#include "experiments/runner/execute/progress_line.hpp"
#include "experiments/text/quantities.hpp"

namespace farm::experiments {
namespace {

using BatchClock = std::chrono::steady_clock;

bool plans_for_every_job(const policies::ResolvedPolicy& policy) {
  return std::ranges::count(policy.part_names, "conservative") > 0 &&
         policy.description.find("depth") == std::string::npos;
}

class Batch {
 public:
  Batch(const PlannedRuns& planned, const std::vector<Task>& tasks, int threads, RunStore& store)
      : planned_(planned),
        tasks_(tasks),
        store_(store),
        simulator_(planned, tasks, threads, stop_),
        progress_(tasks.size(), tasks.front().probe != nullptr ? "probe" : "run"),
        workers_(threads) {
    simulator_.on_short_memory = [this](const std::string& note) { progress_.say("note: " + note); };
  }

  std::size_t run() {
    fan_out({.tasks = tasks_.size(),
             .threads = static_cast<int>(workers_.size()),
             .work = [this](std::size_t task, int worker) { work(tasks_[task], workers_[worker]); },
             .tick = [this] { tick(); }},
            stop_);
    return failed_;
  }

 private:
  struct Worker {
    std::atomic<const Task*> task = nullptr;
    std::atomic<BatchClock::time_point> since{};
  };

  void work(const Task& task, Worker& worker) {
    stop_if_interrupted();
    worker.since = BatchClock::now();
    worker.task = &task;
    const std::optional<analysis::RunRecord> record = simulator_.run(task);
    worker.task = nullptr;
    if (!record) return;
    if (task.probe != nullptr) {
      store_.save(with_rules(task.probe->settings), RunKey::probe, *record);
    } else {
      store_.save(planned_.settings(task.run.cell), task.run.replication, *record);
    }
    ++done_;
    if (!record->ok()) report_failure(task, *record);
  }

  void report_failure(const Task& task, const analysis::RunRecord& record) {
    constexpr std::size_t most_reports = 5;
    if (++failed_ > most_reports) return;
    const std::string which = task.probe != nullptr ? "a probe" : fmt::format("replication {}", task.run.replication);
    progress_.say(fmt::format("{} of {} {}: {}", which, planned_.label(task.run.cell), record.status, record.error));
  }

  /// A policy that is deep in one decision does not see the request to stop, so the process does not wait for it.
  void leave_if_stuck(const Interrupted& interrupted) {
    constexpr int patient_ticks = 10;
    if (++ticks_since_interruption_ < patient_ticks) return;
    store_.sync();
    progress_.say("interrupted: every finished run is saved; the same command resumes");
    std::_Exit(interrupted.exit_status());
  }

  void tick() {
    try {
      stop_if_interrupted();
    } catch (const Interrupted& interrupted) {
      leave_if_stuck(interrupted);
      throw;
    }
    progress_.show(done_, slow_run());
    if (BatchClock::now() - synced_ < std::chrono::seconds{1}) return;
    synced_ = BatchClock::now();
    store_.sync();
  }

  /// Names a run that has been going for long. Advice comes first and sooner, and then stays.
  std::string slow_run() {
    constexpr double long_seconds = 4;
    constexpr double long_seconds_with_advice = 1;
    std::string remark;
    for (const Worker& worker : workers_) {
      const Task* task = worker.task;
      const double seconds = std::chrono::duration<double>(BatchClock::now() - worker.since.load()).count();
      if (task == nullptr) continue;
      if (plans_for_every_job(planned_.plan().cells[task->run.cell].policy)) {
        advises_depth_ = advises_depth_ || seconds >= long_seconds_with_advice;
        if (advises_depth_) return "conservative is slow: set its depth option";
      }
      if (seconds < long_seconds) continue;
      remark = fmt::format("{} in a run of {}", rough_duration(seconds), planned_.label(task->run.cell));
    }
    return remark;
  }

  const PlannedRuns& planned_;
  const std::vector<Task>& tasks_;
  RunStore& store_;
  std::atomic<bool> stop_ = false;
  Simulator simulator_;
  ProgressLine progress_;
  std::vector<Worker> workers_;
  std::atomic<std::size_t> done_ = 0;
  std::atomic<std::size_t> failed_ = 0;
  bool advises_depth_ = false;
  int ticks_since_interruption_ = 0;
  BatchClock::time_point synced_ = BatchClock::now();
};

}  // namespace

std::size_t run_batch(const PlannedRuns& planned, std::vector<Task> tasks, int threads, RunStore& store) {
  if (tasks.empty()) return 0;
  const std::vector<Cell>& cells = planned.plan().cells;
  std::stable_sort(tasks.begin(), tasks.end(), [&](const Task& one, const Task& other) {
    return cells[one.run.cell].scenario < cells[other.run.cell].scenario;
  });
  try {
    return Batch(planned, tasks, threads, store).run();
  } catch (const Interrupted&) {
    store.sync();
    throw;
  }
}

}  // namespace farm::experiments
