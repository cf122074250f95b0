#include "policies/preemption/reclaim.hpp"

#include <algorithm>

#include "engine/effects/tenancy/quotas.hpp"
#include "policies/admission/project_turns.hpp"
#include "policies/api/registry.hpp"
#include "policies/preemption/stopper.hpp"

namespace farm::policies {
namespace {

/// The quotas as they would be without the victims.
class QuotaBooks final : public VictimConstraints {
 public:
  explicit QuotaBooks(const View& view) : view_(view) {}

  void open(const Quotas& quotas, JobId job, bool may_borrow) {
    quotas_ = &quotas;
    ledger_ = quotas.ledger();
    project_ = view_.job(job).project;
    gpus_ = quotas_->charge(job);
    may_borrow_ = may_borrow;
  }

 private:
  bool may_take(JobId victim) const override {
    const NameId project = view_.job(victim).project;
    return project == project_ || (!may_borrow_ && ledger_.lends_to(project_, project));
  }
  void count(JobId victim, int sign) override {
    ledger_.add(view_.job(victim).project, sign * quotas_->charge(victim));
  }
  bool are_satisfied() const override {
    return ledger_.admits(project_, gpus_) && (may_borrow_ || ledger_.is_within_quota(project_, gpus_));
  }

  View view_;
  const Quotas* quotas_ = nullptr;
  QuotaLedger ledger_;
  NameId project_ = 0;
  Milli gpus_ = 0;
  bool may_borrow_ = false;
};

/// Kueue's classic preemption. Before the admission has its turn, each project starts its jobs in order for as long as
/// its own quota covers them, stopping borrowers where it must.
class Reclaim final : public Preemption {
 public:
  Reclaim(const View& view, const Options& options)
      : view_(view),
        quotas_(view.find<Quotas>()),
        in_cohort_(reach_of(options.word("reclaimWithinCohort"))),
        in_project_(reach_of(options.word("withinClusterQueue"))),
        stopper_(view, options),
        turns_(view, true),
        books_(view) {}

 private:
  enum class Reach : std::uint8_t { none, lower, lower_or_newer, any };

  static Reach reach_of(const std::string& word) {
    if (word == "LowerPriority") return Reach::lower;
    if (word == "LowerOrNewerEqualPriority") return Reach::lower_or_newer;
    return word == "Any" ? Reach::any : Reach::none;
  }

  bool reaches(Reach reach, JobId job, JobId victim) const {
    const int own = view_.job(job).priority;
    const int other = view_.job(victim).priority;
    return reach == Reach::any || (reach != Reach::none && other < own) ||
           (reach == Reach::lower_or_newer && other == own && victim > job);
  }

  bool is_within_quota(JobId job) const {
    return quotas_->ledger().is_within_quota(view_.job(job).project, quotas_->charge(job));
  }

  bool passes_other_limits(const Dispatcher& dispatcher, JobId job) const {
    return std::ranges::all_of(dispatcher.limits(), [&](const Limit* limit) {
      return (quotas_ != nullptr && limit == quotas_->start_limit()) || limit->check(job) == LimitVerdict::allows;
    });
  }

  void prepare(Dispatcher& dispatcher) override {
    if (quotas_ == nullptr) return;
    turns_.open();
    while (const Waiting next = turns_.next([&](JobId job) { return is_within_quota(job); })) {
      if (!passes_other_limits(dispatcher, next.job)) {
        turns_.close_subqueue(next);
      } else if (!dispatcher.try_start_through_limits(next.job)) {
        turns_.close_project(next);
      }
    }
  }

  bool make_room(Dispatcher& dispatcher, JobId job) override {
    const NameId project = view_.job(job).project;
    const bool may_reclaim = quotas_ != nullptr && in_cohort_ != Reach::none &&
                             quotas_->charge(job) == view_.shape_of(job).gpus() &&
                             (is_within_quota(job) || (in_project_ != Reach::none && is_under_quota(project)));
    if ((!may_reclaim && in_project_ == Reach::none) || !passes_other_limits(dispatcher, job)) return false;
    if (quotas_ != nullptr && quotas_->ledger().is_larger_than_quota(project, quotas_->charge(job))) return false;
    if (in_project_ == Reach::none && !quotas_->ledger().has_borrowers()) return false;
    list_candidates(dispatcher, job, may_reclaim);
    if (quotas_ == nullptr) {
      VictimConstraints no_quotas;
      return stopper_.clear_room(dispatcher, job, candidates_, no_quotas);
    }
    const auto try_with = [&](bool may_borrow) {
      books_.open(*quotas_, job, may_borrow);
      return stopper_.clear_room(dispatcher, job, candidates_, books_);
    };
    const bool finds_borrower = !candidates_.empty() && view_.job(candidates_.front().job).project != project;
    return (finds_borrower && try_with(false)) || (in_project_ != Reach::none && try_with(true));
  }

  bool make_way(Dispatcher& dispatcher, JobId job) override { return make_room(dispatcher, job); }

  bool always_reclaims() const override { return in_cohort_ == Reach::any; }

  bool is_under_quota(NameId project) const { return quotas_->ledger().is_within_quota(project, 1); }

  /// Borrowers first, then the lowest priority.
  void list_candidates(Dispatcher& dispatcher, JobId job, bool may_reclaim) {
    const NameId project = view_.job(job).project;
    stopper_.list(dispatcher, candidates_, [&](const Running& running) {
      const Job& victim = view_.job(running.job);
      const bool is_own = victim.project == project;
      const bool is_in_reach = is_own ? reaches(in_project_, job, running.job)
                                      : may_reclaim && quotas_->ledger().lends_to(project, victim.project) &&
                                            reaches(in_cohort_, job, running.job);
      const Priority priority{.rank = is_own ? 0.0 : 1.0, .key = -std::int64_t{victim.priority}};
      return is_in_reach && running.start < view_.now() ? std::optional(priority) : std::nullopt;
    });
  }

  View view_;
  const Quotas* quotas_;
  Reach in_cohort_;
  Reach in_project_;
  Stopper stopper_;
  ProjectTurns turns_;
  QuotaBooks books_;
  std::vector<Stoppable> candidates_;
};

}  // namespace

std::vector<Option> reclaim_options(const std::string& within_cohort) {
  return {{.name = "reclaimWithinCohort",
           .preset = within_cohort,
           .meaning = "Which jobs of borrowing projects a job within its quota may stop",
           .words = {"Never", "LowerPriority", "Any"}},
          {.name = "withinClusterQueue",
           .preset = std::string("Never"),
           .meaning = "Which jobs of its own project a waiting job may stop",
           .words = {"Never", "LowerPriority", "LowerOrNewerEqualPriority"}}};
}

Part reclaim_preemption() {
  return {"reclaim",
          "A job within its project's quota takes back GPUs that other projects have borrowed\n"
          "Such jobs start before all others. The borrower with the lowest priority is stopped first, then the one "
          "that started last.",
          maker<Preemption, Reclaim>(), with_stop_options(reclaim_options("Any"))};
}

}  // namespace farm::policies
