#include "experiments/runner/execute/simulator.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <new>
#include <utility>

#include "engine/model/errors.hpp"
#include "engine/run/simulate.hpp"
#include "experiments/host/host.hpp"
#include "experiments/runner/execute/resources.hpp"
#include "experiments/text/quantities.hpp"

namespace farm::experiments {

RunOutput simulate_with_own_metrics(const Scenario& scenario, const PolicyFactory& policy, RunOptions options) {
  const std::vector<OwnMetric>& metrics = host().metrics;
  if (metrics.empty()) return simulate(scenario, policy, options);
  const bool keeps_jobs = std::exchange(options.record_jobs, true);
  RunOutput output = simulate(scenario, policy, options);
  const std::vector<double> values = host().measure(output.jobs);
  for (std::size_t index = 0; index < metrics.size(); ++index) output.add(metrics[index].quantity, values.at(index));
  if (!keeps_jobs) output.jobs.clear();
  return output;
}

Simulator::Simulator(const std::vector<RunRequest>& requests, int threads, const std::atomic<bool>& cancel)
    : requests_(requests),
      threads_(static_cast<int>(std::min<std::size_t>(threads, requests.size()))),
      cancel_(cancel),
      gate_(available_memory(threads_) / 5 * 4) {  // The rest is for scenarios and the index of runs.
  for (const RunRequest& request : requests) ++scenarios_[request.configuration->scenario].runs_left;
  if (!host().fork || threads_ < 2) return;
  processes_ =
      std::make_unique<WorkerProcesses>(threads_, [this](std::size_t task) { return run_as_worker(requests_[task]); });
}

// A worker does not see the last run of every scenario, so it drops each on meeting the next.
analysis::RunRecord Simulator::run_as_worker(const RunRequest& request) {
  const RunRequest* last = std::exchange(last_as_worker_, &request);
  if (last != nullptr && last->configuration->scenario != request.configuration->scenario) {
    scenarios_.at(last->configuration->scenario).built.reset();
  }
  if (std::optional<analysis::RunRecord> record = run(request)) return std::move(*record);
  throw Cancelled();
}

std::shared_ptr<const Scenario> Simulator::scenario_for(const RunRequest& request) {
  const ScenarioSource& source = request.configuration->scenario;
  if (const auto* built = std::get_if<const Scenario*>(&source)) return {*built, [](const Scenario* /*borrowed*/) {}};
  SharedScenario& shared = scenarios_.at(source);
  const std::lock_guard lock(shared.mutex);
  const bool last = --shared.runs_left == 0;
  const auto& build = *std::get<const std::function<Scenario()>*>(source);
  if (!shared.built) shared.built = std::make_shared<const Scenario>(build());
  return last ? std::move(shared.built) : shared.built;
}

analysis::RunRecord Simulator::run_within_memory(const RunRequest& request) {
  const Configuration& configuration = *request.configuration;
  const PolicyFactory& policy = configuration.policy->factory;
  const std::shared_ptr<const Scenario> scenario = scenario_for(request);
  const auto replication = static_cast<std::uint32_t>(request.is_probe() ? 0 : request.replication);
  const RunOptions options{
      .seed = {configuration.seed, replication}, .record_jobs = request.record_jobs, .cancel = &cancel_};
  const auto attempt = [&](std::int64_t bytes) {
    const MemoryGate::Pass pass(gate_, bytes);
    if (cancel_) throw Cancelled();
    if (processes_) return processes_->run(&request - requests_.data(), cancel_);
    return recorder_.record(configuration.run ? configuration.run(*scenario, policy, options)
                                              : simulate_with_own_metrics(*scenario, policy, options));
  };
  const std::int64_t bytes = scenario->bytes_per_run(options.record_jobs || !host().metrics.empty());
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

std::optional<analysis::RunRecord> Simulator::run(const RunRequest& request) {
  try {
    return run_within_memory(request);
  } catch (const Cancelled&) {
    return std::nullopt;
  } catch (const WorkerDied&) {
    throw;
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
