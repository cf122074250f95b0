#pragma once

#include <vector>

#include "engine/effects/power/power_ledger.hpp"

namespace farm {

/// Holds back the jobs that could take the cluster's predicted power past its budget.
///
/// The budget is checked before a job is placed, so a waiting job counts as if it got the hungriest chips that it
/// could. Once it runs, the chips that it did get count.
class PowerBudget final : public Effect, private Limit {
 public:
  PowerBudget(const RunState& state, const Power& power);

  const Limit* start_limit() const override { return this; }

 private:
  /// The most that any one chip of a node type draws.
  struct Hungriest {
    double cpu_span = 0;
    std::vector<double> gpu_watts;  ///< By profile.
  };

  void on_start(const Running& running) override { ledger_.add(running); }
  void on_stop(const Running& running, StopReason /*reason*/) override { ledger_.remove(running); }

  std::string_view name() const override { return "power"; }
  LimitVerdict check(JobId job) const override {
    return ledger_.active_watts() + most_watts(job) <= above_idle_ ? LimitVerdict::allows
                                                                   : LimitVerdict::holds_subqueue;
  }
  /// Watts are known only for the size that a job asks for.
  bool allows_size(JobId job, Milli gpus) const override {
    return gpus <= state_.shape_of(job).gpus() && check(job) == LimitVerdict::allows;
  }
  bool could_ever_allow(JobId job) const override { return most_watts(job) <= above_idle_; }
  std::string most_allowed(JobId /*job*/) const override {
    return "the power budget leaves above the idle cluster's draw";
  }
  int limit_key(JobId job) const override { return power_.profile_id(job); }

  double most_watts(JobId job) const {
    return most_watts_[state_.job(job).shape * power_.profiles().size() + power_.profile_id(job)];
  }
  double most_watts(const Pieces& pieces, int profile, const std::vector<Hungriest>& by_type) const;

  const RunState& state_;
  const Power& power_;
  PowerLedger ledger_;
  double above_idle_;
  std::vector<double> most_watts_;  ///< By shape and profile.
};

}  // namespace farm
