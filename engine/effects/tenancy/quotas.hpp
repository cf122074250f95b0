#pragma once

#include <algorithm>
#include <vector>

#include "engine/effects/tenancy/tenant_rules.hpp"
#include "engine/kernel/effect.hpp"

namespace farm {

/// The GPUs that projects hold, against their quotas. A value, so that a preemption can try changes on a copy.
///
/// A project keeps for itself the part of its quota that it may not lend. The rest goes into its cohort's pool, from
/// which all members draw what they hold above the part that they keep.
class QuotaLedger {
 public:
  QuotaLedger() = default;
  /// By project.
  explicit QuotaLedger(const std::vector<ProjectRule>& rules);

  void add(NameId project, Milli gpus) {
    Account& account = accounts_[project];
    pools_[account.cohort] -= account.drawn_with(gpus) - account.drawn_with(0);
    borrowers_ -= int{account.borrows()};
    account.held += gpus;
    borrowers_ += int{account.borrows()};
  }

  /// Whether the project may hold that much more, of its own or borrowed.
  bool admits(NameId project, Milli gpus) const {
    const Account& account = accounts_[project];
    return account.held + gpus <= account.ceiling &&
           account.drawn_with(gpus) - account.drawn_with(0) <= std::max<Milli>(pools_[account.cohort], 0);
  }
  /// Whether it has a quota that would cover that much more.
  bool is_within_quota(NameId project, Milli gpus) const {
    return accounts_[project].held + gpus <= accounts_[project].quota;
  }
  bool is_larger_than_quota(NameId project, Milli gpus) const {
    return accounts_[project].quota != no_quota && gpus > accounts_[project].quota;
  }
  /// Whether it has a quota that would cover that much if it held nothing else.
  bool could_cover(NameId project, Milli gpus) const { return gpus <= accounts_[project].quota; }
  /// Counts as held what a waiting job needs, up to its project's borrowing limit. This may overdraw the cohort.
  void reserve(NameId project, Milli gpus) {
    add(project, std::min(gpus, accounts_[project].ceiling - accounts_[project].held));
  }
  bool has_borrowers() const { return borrowers_ > 0; }
  /// Whether the second project holds GPUs that the first may ask back: above its quota in the same cohort, or with no
  /// quota at all.
  bool lends_to(NameId lender, NameId borrower) const {
    return accounts_[borrower].borrows() &&
           (accounts_[borrower].quota == no_quota || accounts_[borrower].cohort == accounts_[lender].cohort);
  }

 private:
  static constexpr Milli no_quota = -1;

  struct Account {
    Milli held = 0;
    Milli quota = no_quota;
    Milli kept = unlimited;
    Milli ceiling = unlimited;
    int cohort = 0;

    bool borrows() const { return held > std::max<Milli>(quota, 0); }
    Milli drawn_with(Milli more) const { return std::max<Milli>(0, held + more - kept); }
  };

  std::vector<Account> accounts_;
  std::vector<Milli> pools_{0};  ///< What is left in each cohort's.
  int borrowers_ = 0;
};

/// Holds back the jobs that would take their project past its quota and what it may borrow.
class Quotas final : public Effect, private Limit {
 public:
  Quotas(const RunState& state, const TenantRules& rules);

  const QuotaLedger& ledger() const { return ledger_; }
  /// What a job counts against its quota: NPUs beside GPUs count for nothing.
  Milli charge(JobId job) const { return state_.shape_of(job).main_gpus(); }
  const Limit* start_limit() const override { return this; }

 private:
  void on_start(const Running& running) override;
  void on_stop(const Running& running, StopReason reason) override;

  std::string_view name() const override { return "quota"; }
  LimitVerdict check(JobId job) const override;
  bool allows_size(JobId job, Milli gpus) const override {
    return ledger_.admits(state_.job(job).project, charge(job) > 0 ? gpus : 0);
  }
  bool could_ever_allow(JobId job) const override;
  std::string most_allowed(JobId job) const override {
    return "the quota of the project \"" + state_.texts.names.projects[state_.job(job).project] +
           "\" and all that it may borrow";
  }
  int limit_key(JobId job) const override;

  const RunState& state_;
  const QuotaLedger unused_;
  QuotaLedger ledger_;
};

}  // namespace farm
