#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include "engine/kernel/run_state.hpp"
#include "tests/support/invariants.hpp"
#include "tests/support/random_scenario.hpp"

namespace farm::testing {
namespace {

constexpr SimTime save_interval = 3s;
constexpr SimTime save_cost = 100ms;
constexpr Milli user_gpus = 24 * one_gpu;
constexpr int user_jobs = 5;

ScenarioSettings with_everything_on(const TestScenario& drawn, std::uint64_t seed) {
  Random random({seed}, "everything on");
  TestScenario scenario = drawn;
  if (seed % 4 == 1) scenario.groups.push_back(nodes(2, 4, {.model = "RBLN-CA12", .accelerator = Accelerator::npu}));
  for (TestJob& job : scenario.jobs) {
    job.qos = job.priority == 2 ? "high" : "low";
    job.job_class = job.user;
    if (random.below(4) == 0) job.type = JobType::inference;
    if (seed % 4 == 1 && job.gpus > 0 && job.request.models.empty() && job.type == JobType::inference) {
      job.request.accelerator = Accelerator::npu;
    }
  }
  ScenarioSettings settings = scenario.settings();
  const Cluster cluster(settings.nodes);
  const Milli third = (cluster.device_count() + 2) / 3 * one_gpu;
  settings.tenants = {.projects = {{"project1", third, 0}, {"project2", third, third}, {"project3", third}},
                      .qos = {{.name = "high", .priority = 1, .preemptible = false},
                              {.name = "low", .max_gpus_per_user = user_gpus, .max_jobs_per_user = user_jobs}}};

  FaultTrace trace;
  for (int fault = 0; fault < 6; ++fault) {
    trace.faults.push_back({.start = 1s * random.below(300),
                            .duration = 1s * random.below(40),
                            .first = static_cast<NodeId>(random.below(cluster.node_count())),
                            .device = static_cast<int>(random.below(3)) - 1});
  }
  HardwareSettings& hardware = settings.hardware;
  hardware.measured_on = {"A100"};
  hardware.sharing_slowdown = ByClass<double>{1.5, {{"user1", 1.1}}};
  hardware.topology = TopologySettings{.nodes_per_rack = {2, 3}, .racks_per_group = {2}};
  hardware.failures = FailureSettings{.node_rate = 0.01 / cluster.node_count(),
                                      .device_rate = 0.01 / cluster.device_count(),
                                      .repair = Exponential{15},
                                      .node_factor = Exponential{1},
                                      .trace = std::make_shared<const FaultTrace>(trace),
                                      .downtime = {{.start = 50s, .duration = 10s, .every = 200s, .count = 2}},
                                      .restart = 1s * random.below(2)};
  if (seed % 2 == 0) {
    hardware.failures->downtime.push_back(
        {.start = 90s, .duration = 5s, .every = 300s, .count = cluster.node_count(), .is_drained = true});
  }
  hardware.checkpoints = CheckpointSettings{save_interval, save_cost};
  hardware.wait_targets = {10s};
  return settings;
}

/// Checks, from the settings and its own sums, what the InvariantChecker does not: work at changing speeds, quotas, and
/// the listed outages.
class RuleChecker final : public Observer {
 public:
  explicit RuleChecker(const ScenarioSettings& settings) : settings_(settings) {}

  void on_begin(const RunState& state) override {
    state_ = &state;
    accounts_.resize(state.job_count());
  }
  void on_work_lost(const Running& running, Work work) override {
    Account& account = accounts_[running.job];
    const double time = to_seconds(state_->progress[running.slot].unsaved_time());
    EXPECT_GE(time * account.top_speed, to_seconds(work) - 1e-3);
    account.lost += to_seconds(work);
    account.lost_time += time;
  }

  void on_advance(const RunState& state, SimTime until) override {
    if (until == state.now) return;
    std::map<std::string, Milli> by_project;
    std::map<NameId, std::pair<Milli, int>> by_user;
    for (const Running& running : state.slots) {
      if (running.job == no_job) continue;
      Account& account = accounts_[running.job];
      const double speed = state.progress[running.slot].speed();
      account.offered += speed * to_seconds(until - state.now);
      account.top_speed = std::max(account.top_speed, speed);
      check_outages(running, until);

      const Job& job = state.job(running.job);
      const Milli gpus = state.shape_of(running.job).main_gpus();
      by_project[state.texts.names.projects[job.project]] += gpus;
      if (state.texts.names.qos[job.qos] != "low") continue;
      EXPECT_LE(by_user[job.user].first += gpus, user_gpus);
      EXPECT_LE(++by_user[job.user].second, user_jobs);
    }
    for (const ProjectRule& rule : settings_.tenants.projects) {
      EXPECT_LE(by_project[rule.name], rule.quota.value_or(0) + rule.borrowing_limit) << rule.name;
    }
  }

  // Time on the GPUs, at their speed, goes to the work, to lost work, and to no more pauses than were charged.
  void on_stop(const Running& running, StopReason reason) override {
    Account& account = accounts_[running.job];
    ++account.stops;
    if (reason != StopReason::finished) return;
    const double work = to_seconds(state_->job(running.job).duration) + account.lost;
    const double restarts = to_seconds(state_->saved_progress(running.job).limit_credit) - account.lost_time;
    const double saves = (work / to_seconds(save_interval) + account.stops) * to_seconds(save_cost);
    EXPECT_GE(account.offered, work - 1e-3) << "job " << running.job;
    EXPECT_LE(account.offered, work + account.top_speed * (restarts + saves) + 1e-3) << "job " << running.job;
  }

 private:
  struct Account {
    double offered = 0;
    double lost = 0;
    double lost_time = 0;
    double top_speed = 0;
    int stops = 0;
  };

  void check_outages(const Running& running, SimTime until) const {
    const FailureSettings& failures = settings_.hardware.failures.value();
    const auto check = [&](const Outage& outage) {
      SimTime start = state_->job(0).arrival + outage.start;
      if (outage.every > SimTime{} && until > start) start += (until - start - 1us) / outage.every * outage.every;
      if (std::max(start, state_->now) >= std::min(start + outage.duration, until)) return;
      for (const Piece& piece : running.allocation) {
        piece.for_each_device([&](NodeId node, int device) {
          EXPECT_FALSE(node >= outage.first && node < outage.first + outage.count.value_or(0) &&
                       (outage.device == whole_node || outage.device == device))
              << "job " << running.job << " runs on a failed device of node " << node;
        });
      }
    };
    std::ranges::for_each(failures.trace->faults, check);
    std::ranges::for_each(failures.downtime, check);
  }

  const ScenarioSettings& settings_;
  const RunState* state_ = nullptr;
  std::vector<Account> accounts_;
};

/// Every part and whole, each placement and order under backfilling, and each admission beside a preemption.
std::vector<std::string> all_policies() {
  using policies::PartKind;
  std::vector<std::string> names;
  for (const policies::Part& part : policies::built_in_parts()) {
    const std::string name(part.name);
    switch (part.kind()) {
      case PartKind::order:
      case PartKind::placement: names.push_back(name + "+easy"); break;
      case PartKind::admission: names.insert(names.end(), {name, name + "+priority+preempt+compact"}); break;
      case PartKind::preemption: names.push_back(name + "+priority+skip"); break;
      case PartKind::named: names.push_back(name);
    }
  }
  return names;
}

TEST(EverythingOn, NoPolicyBreaksARule) {
  std::map<std::string, double> totals;
  std::uint64_t seed = 0;
  for (const std::string& policy : all_policies()) {
    const PolicyFactory factory = factory_of(policy_named(policy));
    for (int trial = 0; trial < 12 && !HasFailure(); ++trial) {
      const TestScenario scenario = random_scenario(++seed);
      SCOPED_TRACE(policy + ", seed " + std::to_string(seed) + "\n" + describe(scenario));
      InvariantChecker invariants(InvariantChecker::Speeds::changing);
      const ScenarioSettings settings = with_everything_on(scenario, seed);
      RuleChecker rules(settings);
      RunOutput output;
      ASSERT_NO_THROW(output = run(settings, factory, {seed}, {&invariants, &rules}).output);
      for (const char* name : {"restarts", "preemptions", "lost_gpu_hours"}) totals[name] += output.metric(name);
    }
  }
  EXPECT_GT(totals["restarts"], 1000);
  EXPECT_GT(totals["preemptions"], 100);
  EXPECT_GT(totals["lost_gpu_hours"], 0);
}

}  // namespace
}  // namespace farm::testing
