#include "engine/run/scenario.hpp"

#include <algorithm>
#include <utility>

#include "engine/effects/elastic/rated_traces.hpp"
#include "engine/effects/grid/host_kinds.hpp"
#include "engine/metrics/fragmentation/basis.hpp"
#include "engine/model/errors.hpp"

namespace farm {
namespace {

ScenarioSettings with_rated_traces(ScenarioSettings settings) {
  rate_traces(settings.workload, settings.hardware);
  return settings;
}

}  // namespace

Scenario::Scenario(ScenarioSettings settings)
    : settings_(with_rated_traces(std::move(settings))),
      cluster_(settings_.nodes, settings_.shuffle_nodes),
      workload_(settings_.workload, cluster_) {
  for (const NodeType& type : cluster_.types()) settings_.largest_node = std::max(settings_.largest_node, type.gpus);
  check_speeds(settings_.hardware, cluster_, workload_.names().classes);
  const Weighting weighting = workload_.mode() == Mode::fill ? Weighting::by_jobs : Weighting::by_gpu_time;
  std::vector<Shape> shapes = workload_.shapes();
  std::erase_if(shapes, [](const Shape& shape) { return shape.device_class != main_class; });
  usable_capacity_ = std::make_shared<const UsableCapacity>(cluster_, typical_requests(shapes, weighting));
  idle_causes_ = std::make_shared<const IdleCauses>(cluster_, shapes, weighting);
  if (!settings_.grid) return;
  if (workload_.mode() == Mode::fill) {
    throw InputError("a fill has no clock, and so no owners", {.key = "grid", .advice = "use mode batch"});
  }
  grid::check_hosts(*settings_.grid, cluster_, workload_.shapes(), workload_.names().classes);
}

FragmentationBasis Scenario::fragmentation_basis() const {
  return {*usable_capacity_, *idle_causes_, settings_.largest_node};
}

std::int64_t Scenario::bytes_per_run(bool record_jobs) const {
  constexpr std::int64_t fixed = 1 << 20;
  constexpr std::int64_t per_node = 200;
  constexpr std::int64_t per_device = 300;  // Mostly the job that runs on it.
  const std::int64_t per_job = record_jobs ? 610 : 180;
  return fixed + per_job * workload_.expected_jobs() + per_node * cluster_.node_count() +
         per_device * cluster_.device_count();
}

}  // namespace farm
