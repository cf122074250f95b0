#include "tests/support/schedule.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "engine/kernel/observer.hpp"
#include "engine/kernel/run_state.hpp"
#include "engine/run/simulate.hpp"

namespace farm::testing {
namespace {

class ScheduleRecorder final : public Observer {
 public:
  explicit ScheduleRecorder(Schedule& schedule) : schedule_(schedule) {}

  void on_begin(const RunState& state) override { schedule_.allocations.resize(state.job_count()); }
  void on_start(const Running& running) override { schedule_.allocations[running.job] = running.allocation; }

  void report(const RunState& state, RunOutput& /*output*/) override {
    const auto seconds = [](SimTime time) { return time == never ? -1 : to_seconds(time); };
    for (JobId job = 0; job < state.job_count(); ++job) {
      schedule_.starts.push_back(seconds(state.lifetimes[job].start));
      schedule_.ends.push_back(seconds(state.lifetimes[job].end));
      std::set<NodeId> used;
      for (const Piece& piece : schedule_.allocations[job]) {
        for (int offset = 0; offset < piece.nodes; ++offset) used.insert(piece.node + offset);
      }
      schedule_.nodes.emplace_back(used.begin(), used.end());
    }
  }

 private:
  Schedule& schedule_;
};

ShapeId shape_in(Trace& trace, const TestJob& job) {
  Request request = job.request;
  request.gpus = std::llround(job.gpus * one_gpu);
  const auto place = std::find(trace.requests.begin(), trace.requests.end(), request) - trace.requests.begin();
  if (place == std::ssize(trace.requests)) trace.requests.push_back(request);
  return static_cast<ShapeId>(place);
}

}  // namespace

ScenarioSettings replay_of(std::vector<NodeGroup> groups, const std::vector<TestJob>& jobs) {
  auto trace = std::make_shared<Trace>();
  for (const TestJob& job : jobs) {
    Submission submission;
    submission.arrival = job.arrival;
    submission.duration = job.runtime;
    submission.estimate = job.estimate > SimTime{} ? job.estimate : job.runtime;
    submission.limit = job.limit;
    submission.shape = shape_in(*trace, job);
    submission.priority = job.priority;
    submission.type = job.type;
    submission.user = trace->names.users.add(job.user);
    submission.project = trace->names.projects.add(job.project);
    submission.qos = trace->names.qos.add(job.qos);
    submission.job_class = trace->names.classes.add(job.job_class);
    submission.row = static_cast<std::int32_t>(trace->jobs.size());
    trace->ids.push_back("j" + std::to_string(submission.row));
    trace->jobs.push_back(submission);
  }
  ScenarioSettings settings{.nodes = std::move(groups)};
  settings.workload.trace = std::move(trace);
  settings.workload.cpu_jobs = CpuJobs::measure;
  return settings;
}

policies::PolicyChoice policy_named(std::string_view name) {
  policies::PolicyChoice choice;
  for (std::size_t from = 0; from <= name.size();) {
    const std::size_t end = std::min(name.find('+', from), name.size());
    choice.parts.push_back({std::string(name.substr(from, end - from))});
    from = end + 1;
  }
  return choice;
}

PolicyFactory factory_of(const policies::PolicyChoice& choice) { return policies::Registry().resolve(choice).factory; }

Schedule run(const ScenarioSettings& settings, const PolicyFactory& policy, Seed seed,
             std::vector<Observer*> observers) {
  Schedule schedule;
  ScheduleRecorder recorder(schedule);
  observers.push_back(&recorder);
  schedule.output = simulate(Scenario(settings), policy, {.seed = seed, .observers = std::move(observers)});
  return schedule;
}

Schedule run(const ScenarioSettings& settings, std::string_view policy, Seed seed) {
  return run(settings, factory_of(policy_named(policy)), seed);
}

Schedule run(std::vector<NodeGroup> groups, std::string_view policy, const std::vector<TestJob>& jobs) {
  return run(replay_of(std::move(groups), jobs), policy);
}

}  // namespace farm::testing
