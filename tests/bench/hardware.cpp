#include <benchmark/benchmark.h>

#include <string_view>

#include "engine/run/simulate.hpp"
#include "engine/workload/presets.hpp"
#include "tests/support/schedule.hpp"

// EASY on 128 nodes with one hardware effect or placement at a time; `hardware/plain` is the baseline.
namespace farm::testing {
namespace {

void run_on_hardware(benchmark::State& state, std::string_view policy, const HardwareSettings& hardware,
                     const NodeType& second_half) {
  const Scenario scenario({.nodes = {nodes(64, 8, {.model = "A100"}), nodes(64, 8, second_half)},
                           .workload = {.mode = Mode::sample,
                                        .mix = {{"training", 0.7, find_preset("training")->source},
                                                {"inference", 0.3, find_preset("inference")->source}},
                                        .jobs = 20'000,
                                        .load = 0.6},
                           .hardware = hardware});
  const PolicyFactory factory = factory_of(policy_named(policy));
  Seed seed;
  while (state.KeepRunning()) {
    seed.replication = (seed.replication + 1) % 8;
    benchmark::DoNotOptimize(simulate(scenario, factory, {.seed = seed}).fingerprint);
  }
  state.SetItemsProcessed(state.iterations() * scenario.settings().workload.jobs);
}

[[maybe_unused]] const bool has_hardware_benchmarks = [] {
  const auto add = [](const char* name, std::string_view policy, const HardwareSettings& hardware,
                      const NodeType& second_half = {.model = "H100"}) {
    benchmark::RegisterBenchmark(name, run_on_hardware, policy, hardware, second_half)->Unit(benchmark::kMillisecond);
  };
  const HardwareSettings speeds{.measured_on = {"A100", "A100"}};
  const HardwareSettings racks{.topology = TopologySettings{.nodes_per_rack = {8}, .racks_per_group = {4}}};
  const FailureSettings failures{.node_rate = 6.5 / (1000 * 86'400)};
  add("hardware/plain", "easy", {});
  add("hardware/speeds", "easy", speeds);
  add("hardware/fastest", "easy+fastest", speeds);
  add("hardware/sharing", "easy", {.sharing_slowdown = ByClass<double>{1.47}});
  add("hardware/topology", "easy", racks);
  add("hardware/compact", "easy+compact", racks);
  add("hardware/mig", "easy", {}, {.model = "H100", .gpu_memory = 81'920, .mig = Mig{}});
  add("hardware/npus", "easy", {}, {.accelerator = Accelerator::npu});
  add("hardware/wait_target", "easy", {.wait_targets = {30s, 30s}});
  add("hardware/checkpoints", "easy", {.checkpoints = CheckpointSettings{1h, 10s}});
  add("hardware/failures", "easy", {.failures = failures, .checkpoints = CheckpointSettings{}});
  add("hardware/downtime", "easy",
      {.failures = FailureSettings{.downtime = {{.start = 24h, .duration = 4h, .every = 7 * 24h, .count = 16}}}});
  const Outage drained{.start = 24h, .duration = 4h, .every = 28 * 24h, .count = std::nullopt, .is_drained = true};
  add("hardware/drain", "easy", {.failures = FailureSettings{.downtime = {drained}}});
  return true;
}();

}  // namespace
}  // namespace farm::testing
