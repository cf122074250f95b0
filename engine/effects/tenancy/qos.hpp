#pragma once

#include <vector>

#include "engine/effects/tenancy/tenant_rules.hpp"
#include "engine/kernel/effect.hpp"

namespace farm {

/// Qualities of service: raises their jobs' priority, and tells policies whose jobs may be stopped for whose.
class Qos final : public Effect {
 public:
  Qos(const RunState& state, const TenantRules& rules);

  const QosRule& rule_of(const Job& job) const { return rules_[job.qos]; }
  int highest_priority() const { return highest_priority_; }
  /// Whether the QOS of the first job names that of the second under `preempts`.
  bool lists(const Job& job, const Job& victim) const;
  bool lists_any(const Job& job) const { return rule_of(job).preempts && !rule_of(job).preempts->empty(); }

 private:
  void on_submit(JobId id, Job& job) override;

  std::vector<QosRule> rules_;  ///< By QOS.
  int highest_priority_ = 0;
};

}  // namespace farm
