#pragma once

#include <vector>

#include "engine/kernel/observer.hpp"

namespace farm {

class Cluster;

/// What all its nodes cost for an hour; 0 if none has a price.
double hourly_cost(const Cluster& cluster);

/// What the nodes cost during the window, and how much of that paid for idle GPUs.
class CostMeter final : public Observer {
 public:
  explicit CostMeter(const Cluster& cluster);

  static std::vector<const Quantity*> metrics();

  void on_start(const Running& running) override { idle_price_ -= price_of(running.allocation); }
  void on_stop(const Running& running, StopReason reason) override;
  void on_advance(const RunState& state, SimTime until) override;
  void on_window_open(const RunState& /*state*/, SimTime /*end*/) override { is_open_ = true; }
  void on_window_close(const RunState& /*state*/) override { is_open_ = false; }
  void report(const RunState& state, RunOutput& output) override;

 private:
  double price_of(const Allocation& allocation) const;

  /// For each node, the sum over the nodes before it of the price of one of their GPUs.
  std::vector<double> gpu_prices_before_{0};
  double idle_price_ = 0;
  double idle_cost_ = 0;
  double hours_ = 0;
  double jobs_finished_ = 0;
  bool is_open_ = false;
};

}  // namespace farm
