#include <benchmark/benchmark.h>

#include <memory>

#include "engine/effects/power/power_settings.hpp"
#include "engine/run/simulate.hpp"
#include "engine/workload/presets.hpp"
#include "tests/support/schedule.hpp"

namespace farm::testing {
namespace {

/// A run with power on should cost at most twice one with it off.
void power(benchmark::State& state, const char* policy, bool is_on) {
  constexpr int jobs = 20'000;
  ScenarioSettings settings{.nodes = {nodes(64, 8, {.model = "A100"})}};
  settings.workload = {
      .mode = Mode::sample, .mix = {{"training", 1, find_preset("training")->source}}, .jobs = jobs, .load = 0.5};
  if (is_on) settings.power = std::make_shared<const PowerSettings>();
  const Scenario scenario(settings);
  const PolicyFactory factory = factory_of(policy_named(policy));
  while (state.KeepRunning()) benchmark::DoNotOptimize(simulate(scenario, factory, {}).fingerprint);
  state.SetItemsProcessed(state.iterations() * jobs);
}
BENCHMARK_CAPTURE(power, off, "first-fit", false);
BENCHMARK_CAPTURE(power, on, "first-fit", true);
BENCHMARK_CAPTURE(power, cpu_gpu_power, "cpu-gpu-power", true);
BENCHMARK_CAPTURE(power, pwr, "pwr", true);
BENCHMARK_CAPTURE(power, thrifty, "thrifty", true);

}  // namespace
}  // namespace farm::testing
