#include "engine/effects/tenancy/qos.hpp"

#include <algorithm>
#include <limits>

namespace farm {

Qos::Qos(const RunState& state, const TenantRules& rules)
    : state_(state),
      rules_(rules_by_qos(rules, state.texts.names.qos)),
      holdings_(rules_.size()),
      holding_of_(state.job_count()) {
  for (const QosRule& rule : rules.qos) {
    highest_priority_ = std::max(highest_priority_, rule.priority);
  }
}

bool Qos::lists(const Job& job, const Job& victim) const {
  const auto& names = rule_of(job).preempts;
  return names && std::ranges::find(*names, rule_of(victim).name) != names->end();
}

void Qos::on_submit(JobId id, Job& job) {
  const QosRule& rule = rule_of(job);
  job.priority = static_cast<std::int32_t>(
      std::min<std::int64_t>(std::int64_t{job.priority} + rule.priority, std::numeric_limits<std::int32_t>::max()));
  holding_of_[id] = job.qos;
  if (rule.max_gpus_per_user == unlimited && rule.max_jobs_per_user == unlimited) return;
  const auto [entry, is_new] = limited_holdings_.try_emplace({job.qos, job.user}, static_cast<int>(holdings_.size()));
  if (is_new) holdings_.emplace_back();
  holding_of_[id] = entry->second;
}

void Qos::count(const Running& running, int sign) {
  Holding& holding = holdings_[holding_of_[running.job]];
  holding.gpus += sign * state_.shape_of(running).main_gpus();
  holding.jobs += sign;
}

bool Qos::allows(JobId job, const Holding& holding) const {
  const QosRule& rule = rule_of(state_.job(job));
  return holding.jobs < rule.max_jobs_per_user &&
         holding.gpus + state_.shape_of(job).main_gpus() <= rule.max_gpus_per_user;
}

}  // namespace farm
