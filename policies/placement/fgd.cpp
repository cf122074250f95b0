#include "policies/placement/fgd.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "policies/api/registry.hpp"
#include "policies/placement/score_index.hpp"

namespace farm::policies {
namespace fgd {

constexpr int steps = 100;
/// Drops, in thousandths of a GPU, are looked up in cells narrower than any step. All steps start within the reach.
constexpr double cell = 32;
constexpr double reach = 4800;

}  // namespace fgd

Option FgdScore::popularity_option() {
  return {.name = "popularity",
          .preset = usual_popularity,
          .meaning = "The share of the workload whose requests count as typical, commonest first",
          .least = 0.01,
          .most = 1};
}

FgdScore::FgdScore(const View& view, const Options& options)
    : space_(view.space()), usable_(view.find<UsableCapacity>()) {
  if (const double popularity = options.number("popularity"); popularity != usual_popularity) {
    const Weighting weighting = is_fill(view) ? Weighting::by_jobs : Weighting::by_gpu_time;
    usable_ = &own_usable_.emplace(view.cluster(), typical_requests(view.shapes(), weighting, popularity));
  }
  per_weight_ = 1 / static_cast<double>(std::max<std::int64_t>(usable_->total_weight(), 1));

  // The score is floor(100 / (1 + exp(-drop / 1000))); these are its inverse. The margin absorbs `per_weight_`'s
  // rounding, so that a drop of exactly 0 scores 50.
  constexpr double margin = 1e-10;
  step_starts_.push_back(-std::numeric_limits<double>::infinity());
  for (int step = 1; step < fgd::steps; ++step) {
    step_starts_.push_back(one_gpu * std::log(static_cast<double>(step) / (fgd::steps - step)) - margin);
  }
  step_starts_.push_back(std::numeric_limits<double>::infinity());
  for (int cell = 0, step = 0; cell <= 2 * fgd::reach / fgd::cell; ++cell) {
    while (step_starts_[step + 1] <= cell * fgd::cell - fgd::reach) ++step;
    step_near_.push_back(step);
  }
}

int FgdScore::step_of(double drop) const {
  const int step = step_near_[static_cast<int>((std::clamp(drop, -fgd::reach, fgd::reach) + fgd::reach) / fgd::cell)];
  return step + static_cast<int>(drop >= step_starts_[step + 1]);
}

void FgdScore::score(const Demand& demand, std::span<ScoredSpot> candidates) const {
  const NodeId node = candidates.front().spot.node;
  const TypeId type = space_.cluster().type_id(node);
  const UsableTable& table = usable_->table(type);
  const FreeNode& free = space_.node(node);
  const int row_before = table.row_for(free.cpus);
  const int row = table.row_for(free.cpus - demand.cpus);

  // All that changes whichever device is taken, but for the idle devices that are left.
  std::int64_t gain = -table.on_idle_devices(row_before, free.idle);
  if (row != row_before && free.largest_share > 0) {
    space_.for_each_shared_device(node, [&](int, const FreeDevice& device) {
      gain += table.on_shared_device(row, device) - table.on_shared_device(row_before, device);
    });
  }
  for (ScoredSpot& candidate : candidates) {
    const bool takes_idle = candidate.free_share == one_gpu;
    std::int64_t total = gain + table.on_idle_devices(row, free.idle - (takes_idle ? demand.devices : 0));
    if (demand.is_share()) {
      const DeviceChange device(space_, space_.cluster().types()[type], candidate, demand);
      total += table.on_shared_device(row, device.after);
      if (!takes_idle) total -= table.on_shared_device(row, device.before);
    }
    candidate.score = step_of(static_cast<double>(demand.gpus()) + static_cast<double>(total) * per_weight_);
  }
}

Part fgd_placement() {
  return {"fgd",
          "Fragmentation gradient descent: the place that strands the least GPU capacity\n"
          "Capacity is stranded if it is free, but the workload's typical requests cannot use it.",
          maker<Placement, ScoringPlacement<FgdScore>>(),
          {FgdScore::popularity_option()}};
}

}  // namespace farm::policies
