#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "engine/kernel/observer.hpp"
#include "engine/kernel/proposal.hpp"
#include "engine/kernel/run_state.hpp"
#include "engine/model/errors.hpp"
#include "engine/run/simulate.hpp"
#include "engine/workload/inputs/trace_jobs.hpp"
#include "experiments/cli/arguments/command.hpp"
#include "experiments/cli/arguments/sweep_arguments.hpp"

namespace farm::experiments {
namespace {

using InstanceJson = nlohmann::ordered_json;

bool is_in_instance(const Scenario& scenario, const Submission& job) {
  return job.measured && scenario.workload().shapes()[job.shape].can_run();
}

/// Tells whether a run's schedule is one that a solver of its instance could have chosen.
class RuleWatcher final : public Observer {
 public:
  explicit RuleWatcher(const Scenario& scenario) : scenario_(scenario) {}

  bool kept_rules = true;

  void on_begin(const RunState& state) override { state_ = &state; }
  void on_start(const Running& running) override {
    kept_rules = kept_rules && satisfies(running.allocation, state_->shape_of(running.job), state_->cluster, false);
  }
  void on_stop(const Running& /*running*/, StopReason reason) override { kept_rules = kept_rules && is_final(reason); }
  void report(const RunState& state, RunOutput& /*output*/) override {
    for (JobId id = 0; id < state.job_count(); ++id) {
      const Submission& job = state.job(id);
      if (is_in_instance(scenario_, job) && state.states[id].ran < time_held(job)) kept_rules = false;
    }
  }

 private:
  const Scenario& scenario_;
  const RunState* state_ = nullptr;
};

InstanceJson nodes_of(const Cluster& cluster) {
  const auto limit = [](std::int64_t amount) { return amount == unlimited ? InstanceJson() : InstanceJson(amount); };
  InstanceJson nodes = InstanceJson::array();
  for (NodeId node = 0; node < cluster.node_count(); ++node) {
    const NodeType& type = cluster.type_of(node);
    nodes.push_back({{"type", cluster.type_id(node)},
                     {"gpus", type.gpus},
                     {"gpu_memory", limit(type.gpu_memory)},
                     {"cpus", limit(type.cpus)},
                     {"memory", limit(type.memory)}});
  }
  return nodes;
}

InstanceJson layouts_of(const Shape& shape) {
  InstanceJson layouts = InstanceJson::array();
  for (const Layout& layout : shape.layouts) {
    InstanceJson& parts = layouts.emplace_back(InstanceJson::array());
    for (const Pieces* pieces : {&layout.whole, &layout.rest}) {
      if (pieces->count == 0) continue;
      const Demand& demand = pieces->demand;
      parts.push_back({{"count", pieces->count},
                       {"types", pieces->types},
                       {"devices", demand.devices},
                       {"share", demand.share},
                       {"gpu_memory", demand.gpu_memory},
                       {"cpus", demand.cpus},
                       {"memory", demand.memory}});
    }
  }
  return layouts;
}

InstanceJson jobs_of(const Scenario& scenario, const JobList& list) {
  InstanceJson jobs = InstanceJson::array();
  for (const Submission& job : list.jobs) {
    if (!is_in_instance(scenario, job)) continue;
    const Shape& shape = scenario.workload().shapes()[job.shape];
    jobs.push_back({{"arrival", job.arrival.count()},
                    {"duration", time_held(job).count()},
                    {"gpus", shape.gpus()},
                    {"layouts", layouts_of(shape)}});
  }
  return jobs;
}

InstanceJson run_of(const Plan& plan, const Cell& cell, const Scenario& scenario, Seed seed) {
  RuleWatcher watcher(scenario);
  const RunOutput output = simulate(scenario, cell.policy.factory, {.seed = seed, .observers = {&watcher}});
  InstanceJson keys;
  for (std::size_t place = 0; place < plan.axes.size(); ++place) {
    const int at = cell.coordinates[place];
    std::visit(
        [&](const auto& values) { keys[plan.axes[place].column] = at < 0 ? InstanceJson() : InstanceJson(values[at]); },
        plan.axes[place].values);
  }
  keys["policy"] = cell.policy_label;
  keys["replication"] = seed.replication;
  InstanceJson run{{"keys", keys}, {"kept_rules", watcher.kept_rules}};
  for (const char* metric : {"makespan", "makespan_bound", "jct_mean", "jct_mean_bound"})
    run[metric] = output.metric(metric);
  return run;
}

void require_small(const Scenario& scenario) {
  constexpr int most = 500;
  if (scenario.workload().mode() == Mode::fill) {
    throw InputError("a fill has no clock, and so no schedule to solve for", {.advice = "set workload.mode to batch"});
  }
  if (scenario.workload().expected_jobs() > most || scenario.cluster().node_count() > most) {
    throw InputError(fmt::format("a run has about {} jobs on {} nodes, and an instance at most {} of each",
                                 scenario.workload().expected_jobs(), scenario.cluster().node_count(), most),
                     {.advice = "a solver manages tens of jobs: lower workload.jobs, or shorten the trace"});
  }
}

int print_instances(const Arguments& arguments, const policies::Registry& registry) {
  const Plan plan = plan_from(arguments, registry);
  for (const auto& make_scenario : plan.scenarios) require_small(make_scenario());
  for (auto first = plan.cells.begin(), end = first; first != plan.cells.end(); first = end) {
    while (end != plan.cells.end() && end->scenario == first->scenario) ++end;
    const Scenario scenario = plan.scenarios[first->scenario]();
    for (int replication = 0; replication < first->replications; ++replication) {
      const Seed seed{first->seed, static_cast<std::uint32_t>(replication)};
      InstanceJson instance{{"nodes", nodes_of(scenario.cluster())},
                            {"jobs", jobs_of(scenario, scenario.workload().draw(seed))}};
      for (auto cell = first; cell != end; ++cell) instance["runs"].push_back(run_of(plan, *cell, scenario, seed));
      fmt::print("{}\n", instance.dump(-1, ' ', false, InstanceJson::error_handler_t::replace));
    }
  }
  return 0;
}

}  // namespace

Command instances_command() {
  return {.name = "instances",
          .summary = "Print a small spec's nodes and jobs for a solver, with each policy's result",
          .operands = {{"SPEC"}},
          .options = {set_option},
          .run = print_instances,
          .details = "Each line is the JSON of one scenario and replication. Python's farm.optimum solves them."};
}

}  // namespace farm::experiments
