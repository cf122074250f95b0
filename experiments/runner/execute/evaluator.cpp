#include "experiments/runner/execute/evaluator.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdlib>
#include <optional>
#include <string>
#include <tuple>
#include <utility>

#include "experiments/runner/execute/fan_out.hpp"
#include "experiments/runner/execute/progress_line.hpp"
#include "experiments/runner/execute/simulator.hpp"
#include "experiments/runner/store/interruption.hpp"
#include "experiments/text/quantities.hpp"

namespace farm::experiments {
namespace {

using BatchClock = std::chrono::steady_clock;

/// One call of `Evaluator::run`: its threads, its progress, and its response to a signal.
class Batch {
 public:
  Batch(const std::vector<RunRequest>& requests, int threads, RunStore& store, const Evaluator::Progress& progress)
      : requests_(requests),
        store_(store),
        simulator_(requests, threads, stop_),
        progress_(progress),
        workers_(threads) {
    if (!progress_) line_.emplace(requests.size(), requests.front().is_probe() ? "probe" : "run");
    simulator_.on_short_memory = [this](const std::string& note) { say("note: " + note); };
  }

  /// Gives how many runs failed.
  std::size_t run() {
    fan_out({.tasks = requests_.size(),
             .threads = static_cast<int>(workers_.size()),
             .work = [this](std::size_t task, int worker) { work(requests_[task], workers_[worker]); },
             .tick = [this] { tick(); }},
            stop_);
    return failed_;
  }

 private:
  struct Worker {
    std::atomic<const Configuration*> running = nullptr;
    std::atomic<BatchClock::time_point> since{};
  };

  void work(const RunRequest& request, Worker& worker) {
    stop_if_interrupted();
    worker.since = BatchClock::now();
    worker.running = request.configuration;
    const std::optional<analysis::RunRecord> record = simulator_.run(request);
    worker.running = nullptr;
    if (!record) return;
    store_.save(request.configuration->settings, request.replication, *record);
    ++done_;
    if (!record->ok()) report_failure(request, *record);
  }

  void say(const std::string& text) {
    if (line_) line_->say(text);
  }

  void report_failure(const RunRequest& request, const analysis::RunRecord& record) {
    constexpr std::size_t most_reports = 5;
    if (++failed_ > most_reports) return;
    const std::string which = request.is_probe() ? "a probe" : fmt::format("replication {}", request.replication);
    say(fmt::format("{} of {} {}: {}", which, request.configuration->label, record.status, record.error));
  }

  /// A policy that is deep in one decision does not see the request to stop, so the process does not wait for it.
  void leave_if_stuck(const Interrupted& interrupted) {
    constexpr int patient_ticks = 10;
    if (++ticks_since_interruption_ < patient_ticks) return;
    store_.sync();
    const std::string text = "interrupted: every finished run is saved; the same command resumes";
    line_ ? line_->say(text) : fmt::print(stderr, "{}\n", text);
    std::_Exit(interrupted.exit_status());
  }

  void tick() {
    try {
      stop_if_interrupted();
    } catch (const Interrupted& interrupted) {
      leave_if_stuck(interrupted);
      throw;
    }
    if (line_) {
      line_->show(done_, slow_run());
    } else {
      progress_(done_, requests_.size());
    }
    if (BatchClock::now() - synced_ < std::chrono::seconds{1}) return;
    synced_ = BatchClock::now();
    store_.sync();
  }

  /// Names a run that has been going for long. A policy's advice on speed is given sooner, and then stays on the line.
  std::string slow_run() {
    constexpr double long_seconds = 4;
    constexpr double long_seconds_with_advice = 1;
    std::string remark;
    for (const Worker& worker : workers_) {
      const Configuration* running = worker.running;
      const double seconds = std::chrono::duration<double>(BatchClock::now() - worker.since.load()).count();
      if (running == nullptr) continue;
      if (const std::string& advice = running->policy->advice_if_slow; !advice.empty()) {
        gives_advice_ = gives_advice_ || seconds >= long_seconds_with_advice;
        if (gives_advice_) return advice;
      }
      if (seconds < long_seconds) continue;
      remark = fmt::format("{} in a run of {}", rough_duration(seconds), running->label);
    }
    return remark;
  }

  const std::vector<RunRequest>& requests_;
  RunStore& store_;
  std::atomic<bool> stop_ = false;
  Simulator simulator_;
  const Evaluator::Progress& progress_;
  std::optional<ProgressLine> line_;  ///< Unless the caller shows the progress.
  std::vector<Worker> workers_;
  std::atomic<std::size_t> done_ = 0;
  std::atomic<std::size_t> failed_ = 0;
  bool gives_advice_ = false;
  int ticks_since_interruption_ = 0;
  BatchClock::time_point synced_ = BatchClock::now();
};

/// The requests that the store cannot answer, one for each run, in the order of their scenarios and then as given.
std::vector<RunRequest> runs_to_make(const std::vector<RunRequest>& requests, const Inventory& stored) {
  struct Wanted {
    RunKey key;
    const RunRequest* request;
  };
  std::vector<Wanted> wanted;
  for (const RunRequest& request : requests) {
    const RunKey key = request.key();
    if (stored.find(key) < needed_for(request.record_jobs)) wanted.push_back({key, &request});
  }
  // Of two requests for the same run, one with job records serves both.
  std::ranges::sort(wanted, {},
                    [](const Wanted& run) { return std::tuple(run.key, !run.request->record_jobs, run.request); });
  const auto same = [](const Wanted& one, const Wanted& other) { return one.key == other.key; };
  wanted.erase(std::unique(wanted.begin(), wanted.end(), same), wanted.end());
  std::ranges::sort(wanted, {},
                    [](const Wanted& run) { return std::pair(run.request->configuration->scenario, run.request); });

  std::vector<RunRequest> runs;
  runs.reserve(wanted.size());
  for (const Wanted& run : wanted) runs.push_back(*run.request);
  return runs;
}

}  // namespace

Evaluator::Tally Evaluator::run(const std::vector<RunRequest>& requests) {
  const std::vector<RunRequest> runs = runs_to_make(requests, store_.inventory());
  if (runs.empty()) return {};
  try {
    return {.made = runs.size(), .failed = Batch(runs, threads_, store_, progress_).run()};
  } catch (const Interrupted&) {
    store_.sync();
    throw;
  }
}

}  // namespace farm::experiments
