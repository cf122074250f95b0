#include "engine/metrics/usage/cost_meter.hpp"

#include <algorithm>
#include <limits>

#include "engine/kernel/run_state.hpp"

namespace farm {
namespace costs {

constexpr Quantity total{"cost", "money", Better::lower, "What all nodes cost during the window, if they have prices"};
constexpr Quantity per_job{"cost_per_job", "money", Better::lower,
                           "cost divided by the number of jobs that finish in the window"};
constexpr Quantity idle{"cost_idle", "money", Better::lower,
                        "The part of cost that paid for idle GPUs, with a node's price split among its GPUs"};

}  // namespace costs

double hourly_cost(const Cluster& cluster) {
  double cost = 0;
  for (const NodeGroup& group : cluster.groups()) cost += group.count * group.price;
  return cost;
}

CostMeter::CostMeter(const Cluster& cluster) {
  for (NodeId node = 0; node < cluster.node_count(); ++node) {
    const int gpus = cluster.type_of(node).gpus;
    const double price = gpus > 0 ? cluster.groups()[cluster.group_id(node)].price : 0;
    gpu_prices_before_.push_back(gpu_prices_before_.back() + price / std::max(gpus, 1));
    idle_price_ += price;
  }
}

std::vector<const Quantity*> CostMeter::metrics() { return {&costs::total, &costs::per_job, &costs::idle}; }

double CostMeter::price_of(const Allocation& allocation) const {
  double price = 0;
  for (const Piece& piece : allocation) {
    price += (gpu_prices_before_[piece.node + piece.nodes] - gpu_prices_before_[piece.node]) *
             to_gpus(Milli{piece.device_count} * piece.share);
  }
  return price;
}

void CostMeter::on_stop(const Running& running, StopReason reason) {
  idle_price_ += price_of(running.allocation);
  if (is_open_ && reason == StopReason::finished) ++jobs_finished_;
}

void CostMeter::on_advance(const RunState& state, SimTime until) {
  if (!is_open_) return;
  const double hours = to_seconds(until - state.now) / 3600;
  hours_ += hours;
  if (state.allocated < state.cluster.capacity()) idle_cost_ += std::max(idle_price_, 0.0) * hours;
}

void CostMeter::report(const RunState& state, RunOutput& output) {
  const double cost = hourly_cost(state.cluster) * hours_;
  output.add(costs::total, cost);
  output.add(costs::per_job, jobs_finished_ > 0 ? cost / jobs_finished_ : std::numeric_limits<double>::quiet_NaN());
  output.add(costs::idle, idle_cost_);
}

}  // namespace farm
