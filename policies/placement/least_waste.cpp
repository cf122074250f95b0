#include "policies/placement/least_waste.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "engine/metrics/fragmentation/usable_capacity.hpp"
#include "policies/api/registry.hpp"
#include "policies/placement/score_index.hpp"

namespace farm::policies {
namespace waste {

// How much each concern counts, beside a thousandth wasted on a device. docs/guides/fragmentation.md says how they were
// chosen.
constexpr double host_shortage = 0.1;
constexpr double cpu_surplus = 0.03;
constexpr double odd_device = 5;
constexpr double scarce_type = 50;
constexpr double scarce_idle_node = 60;
// Where jobs end, those that are packed close let whole devices and nodes fall idle again.
constexpr double part_used_device = 600;
constexpr double root_of_idle_devices = 300;
// There, too, a job that finds no node waits, so the last few that suit a rare request outweigh all else.
constexpr double last_nodes = 5e6;
constexpr double slowness = 2000;

/// Scores are multiples of 2^-10, so that sums are exact and like nodes tie however their devices are ordered.
double on_grid(double amount) {
  constexpr double rounder = 0x1.8p42;
  constexpr double most = 1e11;
  return std::min(amount, most) + rounder - rounder;
}

}  // namespace waste

WasteScore::Appetite::Appetite(const View& view, std::int64_t Request::*amount) {
  const auto rate_of = [amount](const Shape& shape) {
    return static_cast<double>(shape.request.*amount) / static_cast<double>(std::max<Milli>(shape.gpus(), 1));
  };
  double total = 0;
  double mean_rate = 0;
  for (const Shape& shape : view.shapes()) {
    total += demand_weight(view, shape);
    mean_rate += demand_weight(view, shape) * rate_of(shape);
  }
  if (mean_rate == 0) return;
  gpus_per_amount_ = total / mean_rate;

  // Each request adds weight * (1 - step / rate)^2 to the steps below its rate; the three powers are summed apart.
  std::array<std::array<double, 3>, steps + 1> ending{};
  for (const Shape& shape : view.shapes()) {
    const double rate = rate_of(shape) * gpus_per_amount_ * steps_per_mean;
    if (rate == 0) continue;
    const double weight = demand_weight(view, shape) / total;
    auto& sums = ending[static_cast<int>(std::min<double>(rate, steps))];
    sums = {sums[0] + weight, sums[1] + weight / rate, sums[2] + weight / rate / rate};
  }
  std::array<double, 3> sums{};
  for (int step = steps; step >= 0; --step) {
    for (int power = 0; power < 3; ++power) sums[power] += ending[step][power];
    shortage_[step] = sums[0] - 2 * step * sums[1] + step * step * sums[2];
  }
}

double WasteScore::Appetite::shortage(std::int64_t amount, double gpus) const {
  const double place = std::min<double>(gpus_served(amount) / gpus * steps_per_mean, steps);
  const int step = static_cast<int>(place);
  return shortage_[step] + (shortage_[step + 1] - shortage_[step]) * (place - step);
}

WasteScore::WasteScore(const View& view)
    : space_(view.space()), cpus_(view, &Request::cpus), memory_(view, &Request::memory), scarcity_(view) {
  // Shares are priced over the whole workload, once for each size of GPU memory that makes a difference.
  std::map<double, std::shared_ptr<const DeviceWaste>> priced;
  for (TypeId id = 0; id < std::ssize(view.cluster().types()); ++id) {
    OfType& type = types_.emplace_back(describe(view, id));
    auto& devices = priced[type.share_per_memory];
    if (!devices) {
      std::vector<ShareFrequency> shares;
      for (const Shape& shape : view.shapes()) {
        const Demand demand = part_of(shape.request, 1, std::max(shape.request.workers, 1));
        if (!demand.is_share()) continue;
        const double size =
            std::max<double>(demand.share, static_cast<double>(demand.gpu_memory) * type.share_per_memory);
        if (size < one_gpu) shares.push_back({static_cast<int>(size), demand_weight(view, shape) / demand.share});
      }
      devices = std::make_shared<const DeviceWaste>(shares);
    }
    type.devices = devices;
  }
}

WasteScore::OfType WasteScore::describe(const View& view, TypeId id) {
  const NodeType& node = view.cluster().types()[id];
  OfType type{.idle_waste = std::vector<double>(node.gpus + 1),
              .counts_host = node.cpus != unlimited || node.memory != unlimited};
  std::map<int, double> by_devices;
  double total = 0;
  for (const Shape& shape : view.shapes()) {
    total += demand_weight(view, shape);
    const Demand* demand = demand_on(shape, id);
    if (demand == nullptr) continue;
    if (demand->devices > 1 && demand->devices < node.gpus) by_devices[demand->devices] += demand_weight(view, shape);
    if (demand->is_share() && demand->gpu_memory > 0 && node.gpu_memory != unlimited) {
      type.share_per_memory = static_cast<double>(one_gpu) / static_cast<double>(node.gpu_memory);
    }
  }
  if (node.mig && view.find<UsableCapacity>()->total_weight() > 0) {
    type.mig_usable = &view.find<UsableCapacity>()->table(id);
    type.per_weight = 1 / static_cast<double>(view.find<UsableCapacity>()->total_weight());
  }
  for (const auto& [devices, weight] : by_devices) {
    for (int idle = 0; idle <= node.gpus && weight > 0; ++idle) {
      type.idle_waste[idle] += waste::odd_device * weight / total * (idle % devices);
    }
  }
  if (!is_fill(view)) {
    type.part_used_device = waste::part_used_device;
    for (int idle = 0; idle <= node.gpus; ++idle)
      type.idle_waste[idle] += waste::root_of_idle_devices * std::sqrt(idle);
  }
  return type;
}

// A device is as free as the lesser of its share and its memory; the rest of its share is waste. MIG slices are not
// packed like shares, and waste what the typical request cannot use.
WasteScore::Outlook WasteScore::outlook(const OfType& type, const FreeDevice& free) {
  if (const UsableTable* table = type.mig_usable) {
    const double usable = static_cast<double>(table->on_shared_device(table->top_row(), free)) * type.per_weight;
    return {free.share - usable, usable};
  }
  int level = free.share;
  if (type.share_per_memory > 0) {
    level = std::min(level, static_cast<int>(static_cast<double>(free.memory + 1) * type.share_per_memory));
  }
  const double waste = free.share - level + type.devices->of(level);
  return {waste + (free.share > 0 ? type.part_used_device : 0), std::clamp<double>(free.share - waste, 0, level)};
}

// GPUs may be stranded on a node that is short of CPUs or memory, and CPUs on one that has too many for its GPUs.
double WasteScore::host_waste(const NodeType& type, Milli cpus, MiB memory, double usable) const {
  double shortage = 0;
  if (usable > 1 && type.cpus != unlimited) shortage = cpus_.shortage(cpus, usable);
  if (usable > 1 && type.memory != unlimited) shortage = std::max(shortage, memory_.shortage(memory, usable));
  const double served = type.cpus == unlimited ? 0 : cpus_.gpus_served(cpus);
  const double surplus = served > usable + 1 ? (served - usable) * (served - usable) / served : 0;
  return waste::host_shortage * usable * shortage + waste::cpu_surplus * surplus;
}

void WasteScore::score(const Demand& demand, std::span<ScoredSpot> candidates) const {
  const NodeId node = candidates.front().spot.node;
  const NodeType& host = space_.cluster().type_of(node);
  const OfType& type = types_[space_.cluster().type_id(node)];
  const FreeNode& free = space_.node(node);
  double usable = static_cast<double>(free.idle * one_gpu);
  double host_before = 0;
  if (type.counts_host) {
    space_.for_each_shared_device(node, [&](int, const FreeDevice& device) { usable += outlook(type, device).usable; });
    host_before = host_waste(host, free.cpus, free.memory, usable);
  }

  for (ScoredSpot& candidate : candidates) {
    Outlook before{.usable = static_cast<double>(demand.devices * one_gpu)};
    Outlook after;
    const bool takes_idle = candidate.free_share == one_gpu;
    if (demand.is_share()) {
      const DeviceChange device(space_, host, candidate, demand);
      if (!takes_idle) before = outlook(type, device.before);
      after = outlook(type, device.after);
    }
    double gain = before.waste - after.waste;
    if (takes_idle) gain += type.idle_waste[free.idle] - type.idle_waste[free.idle - demand.devices];
    if (type.counts_host) {
      gain += host_before - host_waste(host, free.cpus - demand.cpus, free.memory - demand.memory,
                                       usable - before.usable + after.usable);
    }
    candidate.score = waste::on_grid(gain);
  }
}

Scorer::Price WasteScore::price(const Demand& demand, TypeId type) const {
  const double of_type = waste::on_grid(waste::scarce_type * scarcity_.of_type(type) * to_gpus(demand.gpus()));
  const double of_node =
      waste::scarce_idle_node * scarcity_.of_idle_node(type) + waste::last_nodes * scarcity_.of_last_nodes(type);
  return {of_type, of_type + waste::on_grid(of_node)};
}

double WasteScore::price_of_speed(const Demand& demand, double speed) {
  constexpr double slowest = 1e-6;  // Keeps the price finite.
  return waste::on_grid(-waste::slowness * to_gpus(demand.gpus()) * std::log(std::max(speed, slowest)));
}

Part least_waste_placement() {
  return {"least-waste",
          "farm's own: the place that is expected to waste the least GPU capacity\n"
          "It knows the workload's mix of requests and what is free now, but not the order of arrivals.",
          maker<Placement, ScoringPlacement<WasteScore>>()};
}

}  // namespace farm::policies
