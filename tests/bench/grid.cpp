#include <benchmark/benchmark.h>

#include "engine/effects/grid/search.hpp"
#include "engine/effects/grid/settings.hpp"
#include "engine/run/simulate.hpp"
#include "experiments/spec/keys/grid_keys.hpp"
#include "experiments/spec/keys/owner_keys.hpp"
#include "tests/support/schedule.hpp"

namespace farm::testing {
namespace {

/// About a day of 1,000 office PCs, with a task for every gap. Items are the owners' changes of state.
void desktop_grid(benchmark::State& state, grid::SharingKind kind, int queries) {
  grid::Settings desktops{.sharing = experiments::usual_sharing(kind)};
  desktops.groups.push_back({std::make_shared<const std::vector<grid::Habits>>(experiments::usual_owners())});
  const auto tasks = std::make_shared<const Trace>(grid::search_tasks({queries, 10, Constant{6000}}));
  const Scenario scenario({.nodes = {nodes(1000, 1)},
                           .workload = {.mode = Mode::batch, .trace = tasks},
                           .grid = std::make_shared<const grid::Settings>(std::move(desktops))});
  const PolicyFactory factory = factory_of(policy_named("fifo"));
  double changes = 0;
  while (state.KeepRunning()) changes += simulate(scenario, factory, {}).metric("owner_changes");
  state.SetItemsProcessed(static_cast<std::int64_t>(changes));
}

BENCHMARK_CAPTURE(desktop_grid, fine_grained, grid::SharingKind::fine_grained, 7200)->Unit(benchmark::kSecond);
BENCHMARK_CAPTURE(desktop_grid, screensaver, grid::SharingKind::screensaver, 3200)->Unit(benchmark::kSecond);

}  // namespace
}  // namespace farm::testing
