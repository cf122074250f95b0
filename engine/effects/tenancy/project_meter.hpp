#pragma once

#include <vector>

#include "engine/effects/tenancy/tenant_rules.hpp"
#include "engine/kernel/effect.hpp"

namespace farm {

/// Each project's waits, GPU-hours and cost, and how evenly the projects fare.
class ProjectMeter final : public Effect {
 public:
  ProjectMeter(const RunState& state, const TenantRules& tenants);

  static std::vector<const Quantity*> metrics();

 private:
  struct Account {
    double gpu_seconds = 0;         ///< Of measured jobs.
    double npu_seconds = 0;         ///< Likewise, of NPUs beside GPUs.
    double cost = 0;                ///< Likewise.
    double window_gpu_seconds = 0;  ///< Of all jobs.
  };

  void on_window_open(const RunState& state, SimTime /*end*/) override { window_from_ = state.now; }
  void on_window_close(const RunState& state) override { window_to_ = state.now; }
  void on_stop(const Running& running, StopReason reason) override;
  void report(const RunState& state, RunOutput& output) override;
  double hourly_price(const Allocation& allocation) const;

  const RunState& state_;
  const TenantRules& tenants_;
  std::vector<Account> accounts_;     ///< By project.
  std::vector<double> prices_below_;  ///< By node: the hourly price of all earlier nodes. Empty if none has a price.
  SimTime window_from_ = never;
  SimTime window_to_ = never;
};

}  // namespace farm
