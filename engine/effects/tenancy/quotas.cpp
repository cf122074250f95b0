#include "engine/effects/tenancy/quotas.hpp"

namespace farm {

QuotaLedger::QuotaLedger(const std::vector<ProjectRule>& rules) {
  Names cohorts;
  for (const ProjectRule& rule : rules) {
    Account& account = accounts_.emplace_back();
    if (!rule.quota) continue;
    const Milli lent = std::min(*rule.quota, rule.lending_limit);
    account = {.quota = *rule.quota,
               .kept = *rule.quota - lent,
               .ceiling = *rule.quota + rule.borrowing_limit,
               .cohort = cohorts.add(rule.cohort)};
    pools_.resize(cohorts.size());
    pools_[account.cohort] += lent;
  }
}

Quotas::Quotas(const RunState& state, const TenantRules& rules)
    : state_(state), unused_(rules_by_project(rules, state.texts.names.projects)), ledger_(unused_) {}

void Quotas::on_start(const Running& running) {
  ledger_.add(state_.job(running.job).project, state_.shape_of(running).main_gpus());
}

void Quotas::on_stop(const Running& running, StopReason /*reason*/) {
  ledger_.add(state_.job(running.job).project, -state_.shape_of(running).main_gpus());
}

LimitVerdict Quotas::check(JobId job) const {
  return ledger_.admits(state_.job(job).project, charge(job)) ? LimitVerdict::allows : LimitVerdict::holds_subqueue;
}

bool Quotas::could_ever_allow(JobId job) const { return unused_.admits(state_.job(job).project, charge(job)); }

int Quotas::limit_key(JobId job) const { return state_.job(job).project; }

}  // namespace farm
