#pragma once

#include <map>
#include <utility>
#include <vector>

#include "engine/effects/tenancy/tenant_rules.hpp"
#include "engine/kernel/effect.hpp"

namespace farm {

/// Qualities of service: raises their jobs' priority, holds each user to their limits, and tells policies whose jobs
/// may be stopped for whose.
class Qos final : public Effect, private Limit {
 public:
  Qos(const RunState& state, const TenantRules& rules);

  const QosRule& rule_of(const Job& job) const { return rules_[job.qos]; }
  int highest_priority() const { return highest_priority_; }
  /// Whether the QOS of the first job names that of the second under `preempts`.
  bool lists(const Job& job, const Job& victim) const;
  bool lists_any(const Job& job) const { return rule_of(job).preempts && !rule_of(job).preempts->empty(); }

  const Limit* start_limit() const override { return this; }

 private:
  /// What one user holds under one QOS.
  struct Holding {
    Milli gpus = 0;
    std::int64_t jobs = 0;
  };

  void on_submit(JobId id, Job& job) override;
  void on_start(const Running& running) override { count(running, +1); }
  void on_stop(const Running& running, StopReason /*reason*/) override { count(running, -1); }
  void count(const Running& running, int sign);
  bool allows(JobId job, const Holding& holding) const;

  std::string_view name() const override { return "qos"; }
  LimitVerdict check(JobId job) const override {
    return allows(job, holdings_[holding_of_[job]]) ? LimitVerdict::allows : LimitVerdict::holds_subqueue;
  }
  bool allows_size(JobId job, Milli gpus) const override {
    const Shape& asked = state_.shape_of(job);
    Holding holding = holdings_[holding_of_[job]];
    if (asked.device_class == main_class) holding.gpus += gpus - asked.gpus();
    return allows(job, holding);
  }
  bool could_ever_allow(JobId job) const override { return allows(job, {}); }
  std::string most_allowed(JobId job) const override {
    return "the QOS \"" + state_.texts.names.qos[state_.job(job).qos] + "\" allows one user";
  }
  int limit_key(JobId job) const override { return holding_of_[job]; }

  const RunState& state_;
  std::vector<QosRule> rules_;  ///< By QOS.
  int highest_priority_ = 0;
  std::vector<Holding> holdings_;  ///< First one for each QOS, which serves all its users if it has no limits.
  std::map<std::pair<NameId, NameId>, int> limited_holdings_;
  std::vector<int> holding_of_;  ///< By job.
};

}  // namespace farm
