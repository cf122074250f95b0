#include <benchmark/benchmark.h>

#include <string>
#include <vector>

#include "engine/run/simulate.hpp"
#include "engine/workload/presets.hpp"
#include "tests/support/schedule.hpp"

namespace farm::testing {
namespace {

/// The training preset at load 0.8 on 512 GPUs, from 12 users in 4 projects.
ScenarioSettings shared_cluster() {
  Source source = find_preset("training")->source;
  for (SizeClass& size : source.sizes) {
    for (int user = 0; user < 12; ++user) size.user.push_back({"user" + std::to_string(user), 1});
    size.project = {{"a", 1}, {"b", 1}, {"c", 1}, {"d", 1}};
    size.qos = {{"high", 1}, {"low", 4}};
  }
  return {.nodes = {nodes(64, 8)},
          .workload = {.mode = Mode::sample, .mix = {{"training", 1, source}}, .jobs = 20'000, .load = 0.8}};
}

void no_effect(ScenarioSettings& /*settings*/) {}
void with_history(ScenarioSettings& settings) { settings.workload.estimates = Estimates::history; }
void with_project_metrics(ScenarioSettings& settings) { settings.tenants.projects = {{.name = "others"}}; }
void with_quotas(ScenarioSettings& settings) {
  settings.tenants.projects = {{.name = "others", .quota = 128 * one_gpu}};
}
void with_qos(ScenarioSettings& settings) {
  settings.tenants.qos = {{.name = "high", .priority = 1, .preempts = {{"low"}}, .max_gpus_per_user = 64 * one_gpu},
                          {.name = "low"}};
}

/// Each iteration is the same four replications, since their queues differ widely.
void scheduling(benchmark::State& state, const char* policy, void (*turn_on)(ScenarioSettings&)) {
  ScenarioSettings settings = shared_cluster();
  turn_on(settings);
  const Scenario scenario(settings);
  const PolicyFactory factory = factory_of(policy_named(policy));
  constexpr std::uint32_t replications = 4;
  while (state.KeepRunning()) {
    for (std::uint32_t replication = 0; replication < replications; ++replication) {
      benchmark::DoNotOptimize(simulate(scenario, factory, {.seed = {1, replication}}));
    }
  }
  state.SetItemsProcessed(state.iterations() * replications * settings.workload.jobs);
}

BENCHMARK_CAPTURE(scheduling, easy, "easy", no_effect);
BENCHMARK_CAPTURE(scheduling, gpu_aware, "gpu-aware", no_effect);
BENCHMARK_CAPTURE(scheduling, qssf, "qssf+easy", no_effect);
BENCHMARK_CAPTURE(scheduling, aged_size, "aged-size+easy", no_effect);
BENCHMARK_CAPTURE(scheduling, fair_share, "fair-share+easy", no_effect);
BENCHMARK_CAPTURE(scheduling, drf, "drf+easy", no_effect);
BENCHMARK_CAPTURE(scheduling, multifactor, "multifactor+easy", no_effect);
BENCHMARK_CAPTURE(scheduling, preempt, "sjf+easy+preempt", no_effect);
BENCHMARK_CAPTURE(scheduling, las, "las+skip+preempt", no_effect);
BENCHMARK_CAPTURE(scheduling, preempt_qos, "priority+easy+preempt-qos", with_qos);
BENCHMARK_CAPTURE(scheduling, srtf, "srtf", no_effect);
BENCHMARK_CAPTURE(scheduling, tiresias, "tiresias", no_effect);
BENCHMARK_CAPTURE(scheduling, history, "easy", with_history);
BENCHMARK_CAPTURE(scheduling, project_metrics, "easy", with_project_metrics);
BENCHMARK_CAPTURE(scheduling, quotas, "easy", with_quotas);
BENCHMARK_CAPTURE(scheduling, qos, "easy", with_qos);
BENCHMARK_CAPTURE(scheduling, reclaim, "easy+reclaim", with_quotas);
BENCHMARK_CAPTURE(scheduling, slurm, "slurm", no_effect);
BENCHMARK_CAPTURE(scheduling, kueue, "kueue", with_quotas);

}  // namespace
}  // namespace farm::testing
