#include <benchmark/benchmark.h>

#include "engine/run/simulate.hpp"
#include "engine/workload/presets.hpp"
#include "tests/support/schedule.hpp"

namespace farm::testing {
namespace {

/// One run of 20,000 jobs, with shares and gangs, on `state.range(0)` nodes at a load of `state.range(1)` percent.
void whole_run(benchmark::State& state, const char* policy) {
  const Scenario scenario({.nodes = {nodes(static_cast<int>(state.range(0)), 8)},
                           .workload = {.mode = Mode::sample,
                                        .mix = {{"training", 0.7, find_preset("training")->source},
                                                {"inference", 0.3, find_preset("inference")->source}},
                                        .jobs = 20'000,
                                        .load = static_cast<double>(state.range(1)) / 100}});
  const PolicyFactory factory = factory_of(policy_named(policy));
  const JobList jobs = scenario.workload().draw({});
  while (state.KeepRunning()) benchmark::DoNotOptimize(simulate(scenario, jobs, factory, {}));
  state.SetItemsProcessed(state.iterations() * std::ssize(jobs.jobs));
}

constexpr auto small_large_and_overloaded = [](auto* benchmark) {
  benchmark->ArgNames({"nodes", "load"})->Args({32, 70})->Args({3200, 70})->Args({32, 150});
  benchmark->Unit(benchmark::kMillisecond);
};

BENCHMARK_CAPTURE(whole_run, fifo, "fifo")->Apply(small_large_and_overloaded);
BENCHMARK_CAPTURE(whole_run, sjf_skip, "sjf+skip")->Apply(small_large_and_overloaded);
BENCHMARK_CAPTURE(whole_run, easy, "easy")->Apply(small_large_and_overloaded);
BENCHMARK_CAPTURE(whole_run, easy_sjbf, "easy-sjbf")->Apply(small_large_and_overloaded);
BENCHMARK_CAPTURE(whole_run, first_fit, "easy+first-fit")->Apply(small_large_and_overloaded);
BENCHMARK_CAPTURE(whole_run, spread, "easy+spread")->Apply(small_large_and_overloaded);
BENCHMARK_CAPTURE(whole_run, random, "easy+random")->Apply(small_large_and_overloaded);
BENCHMARK_CAPTURE(whole_run, conservative, "conservative")->Args({32, 50})->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace farm::testing
