#include "experiments/runner/execute/simulator.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <new>

#include "engine/model/errors.hpp"
#include "engine/run/simulate.hpp"
#include "experiments/runner/execute/resources.hpp"
#include "experiments/text/quantities.hpp"

namespace farm::experiments {

Simulator::Simulator(const PlannedRuns& planned, const std::vector<Task>& tasks, int threads,
                     const std::atomic<bool>& cancel)
    : planned_(planned),
      threads_(static_cast<int>(std::min<std::size_t>(threads, tasks.size()))),
      cancel_(cancel),
      scenarios_(planned.plan().scenarios.size()),
      gate_(available_memory(threads_) / 5 * 4) {  // The rest is for scenarios and the index of runs.
  for (const Task& task : tasks) ++scenarios_[planned.plan().cells[task.run.cell].scenario].tasks_left;
}

std::shared_ptr<const Scenario> Simulator::scenario_for(const Task& task) {
  const std::size_t index = planned_.plan().cells[task.run.cell].scenario;
  SharedScenario& shared = scenarios_[index];
  const std::lock_guard lock(shared.mutex);
  const bool last = --shared.tasks_left == 0;
  if (!shared.built) shared.built = std::make_shared<const Scenario>(planned_.plan().scenarios[index]());
  return last ? std::move(shared.built) : shared.built;
}

analysis::RunRecord Simulator::run_within_memory(const Task& task) {
  const Cell& cell = planned_.plan().cells[task.run.cell];
  const std::shared_ptr<const Scenario> scenario = scenario_for(task);
  const RunOptions options{.seed = {cell.seed, static_cast<std::uint32_t>(task.run.replication)},
                           .record_jobs = task.probe == nullptr && planned_.records_jobs(task.run),
                           .cancel = &cancel_};
  const auto attempt = [&](std::int64_t bytes) {
    const MemoryGate::Pass pass(gate_, bytes);
    if (cancel_) throw Cancelled();
    return recorder_.record(task.probe != nullptr ? task.probe->run(*scenario, cell.policy.factory, options)
                                                  : simulate(*scenario, cell.policy.factory, options));
  };
  const std::int64_t bytes = scenario->bytes_per_run(options.record_jobs);
  if (bytes > gate_.budget() / threads_ && !told_of_memory_.exchange(true)) {
    on_short_memory(
        fmt::format("a run may need {} and {} of memory is free, so {} at once", rough_size(static_cast<double>(bytes)),
                    rough_size(static_cast<double>(gate_.budget())),
                    bytes > gate_.budget() / 2 ? "one runs" : fmt::format("{} run", gate_.budget() / bytes)));
  }
  try {
    return attempt(bytes);
  } catch (const std::bad_alloc&) {
    if (threads_ == 1 || bytes > gate_.budget()) throw;
    return attempt(gate_.budget() + 1);
  }
}

std::optional<analysis::RunRecord> Simulator::run(const Task& task) {
  try {
    return run_within_memory(task);
  } catch (const Cancelled&) {
    return std::nullopt;
  } catch (const Stalled& fault) {
    return recorder_.failure("stalled", fault.what());
  } catch (const std::bad_alloc&) {
    return recorder_.failure("failed", "out of memory");
  } catch (const std::exception& fault) {
    return recorder_.failure("failed", fault.what());
  } catch (...) {
    return recorder_.failure("failed", "the policy threw something that is not a std::exception");
  }
}

}  // namespace farm::experiments
