#include "engine/effects/tenancy/qos.hpp"

#include <algorithm>
#include <limits>

namespace farm {

Qos::Qos(const RunState& state, const TenantRules& rules) : rules_(rules_by_qos(rules, state.texts.names.qos)) {
  for (const QosRule& rule : rules.qos) {
    highest_priority_ = std::max(highest_priority_, rule.priority);
  }
}

bool Qos::lists(const Job& job, const Job& victim) const {
  const auto& names = rule_of(job).preempts;
  return names && std::ranges::find(*names, rule_of(victim).name) != names->end();
}

void Qos::on_submit(JobId /*id*/, Job& job) {
  const QosRule& rule = rule_of(job);
  job.priority = static_cast<std::int32_t>(
      std::min<std::int64_t>(std::int64_t{job.priority} + rule.priority, std::numeric_limits<std::int32_t>::max()));
}

}  // namespace farm
