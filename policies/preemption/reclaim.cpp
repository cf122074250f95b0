#include "policies/preemption/reclaim.hpp"

#include <algorithm>
#include <functional>
#include <utility>

#include "engine/effects/tenancy/quotas.hpp"
#include "policies/admission/project_turns.hpp"
#include "policies/api/registry.hpp"
#include "policies/preemption/running_order.hpp"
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
    return project == project_ || ledger_.lends_to(project_, project);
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
        running_(view, stopper_),
        turns_(view, true),
        books_(view) {}

 private:
  enum class Reach : std::uint8_t { none, lower, lower_or_newer, any };

  static Reach reach_of(const std::string& word) {
    if (word == "LowerPriority") return Reach::lower;
    if (word == "LowerOrNewerEqualPriority") return Reach::lower_or_newer;
    return word == "Any" ? Reach::any : Reach::none;
  }

  Priority rank_of(JobId job) const { return {.key = -std::int64_t{view_.job(job).priority}}; }

  /// All that the job reaches are behind this.
  Priority bar_of(Reach reach, JobId job) const {
    if (reach == Reach::none || reach == Reach::any) return {.key = reach == Reach::none ? unlimited : -unlimited};
    return {.key = rank_of(job).key - (reach == Reach::lower_or_newer ? 1 : 0)};
  }

  bool reaches(Reach reach, JobId job, JobId victim) const {
    const int own = view_.job(job).priority;
    const int other = view_.job(victim).priority;
    return view_.running(victim).start < view_.now() && rank_of(victim) > bar_of(reach, job) &&
           (reach != Reach::lower_or_newer || other < own || victim > job);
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
    return clear_room(dispatcher, job, may_reclaim);
  }

  /// Takes borrowers first, and then jobs of its own project.
  bool clear_room(Dispatcher& dispatcher, JobId job, bool may_reclaim) {
    const auto place_of = [&](const Running& running) { return RunningOrder::Place{rank_of(running.job)}; };
    running_.catch_up(dispatcher, place_of, [&](JobId victim) {
      return is_own_in_reach(job, victim) || (may_reclaim && is_borrower_in_reach(job, victim));
    });
    const auto next_borrower = [&] {
      return running_.next(bar_of(in_cohort_, job),
                           [&](const Stoppable& victim) { return is_borrower_in_reach(job, victim.job); });
    };
    const auto try_with = [&](bool may_borrow) {
      bool is_at_borrowers = !may_borrow;  // A job that would borrow stops no borrower.
      const auto next = [&] {
        if (const Stoppable* borrower = is_at_borrowers ? next_borrower() : nullptr) return borrower;
        if (std::exchange(is_at_borrowers, false)) running_.rewind();
        return running_.next(bar_of(in_project_, job),
                             [&](const Stoppable& victim) { return is_own_in_reach(job, victim.job); });
      };
      running_.rewind();
      VictimConstraints no_quotas;
      if (quotas_ != nullptr) books_.open(*quotas_, job, may_borrow);
      return stopper_.clear_room(dispatcher, job, std::cref(next), quotas_ != nullptr ? books_ : no_quotas);
    };
    running_.rewind();
    const bool finds_borrower = may_reclaim && next_borrower() != nullptr;
    return (finds_borrower && try_with(false)) || (in_project_ != Reach::none && try_with(true));
  }

  bool make_way(Dispatcher& dispatcher, JobId job) override { return make_room(dispatcher, job); }

  std::int64_t reach_key(JobId job) const override {
    const bool goes_by_priority = in_cohort_ == Reach::lower || in_project_ != Reach::none;
    return (goes_by_priority ? std::int64_t{view_.job(job).priority} << 32 : 0) + stopper_.qos_key(job);
  }

  bool always_reclaims() const override { return in_cohort_ == Reach::any; }

  bool is_under_quota(NameId project) const { return quotas_->ledger().is_within_quota(project, 1); }

  bool is_own_in_reach(JobId job, JobId victim) const {
    return view_.job(victim).project == view_.job(job).project && reaches(in_project_, job, victim);
  }
  bool is_borrower_in_reach(JobId job, JobId victim) const {
    const NameId project = view_.job(job).project;
    const NameId other = view_.job(victim).project;
    return other != project && quotas_->ledger().lends_to(project, other) && reaches(in_cohort_, job, victim);
  }

  View view_;
  const Quotas* quotas_;
  Reach in_cohort_;
  Reach in_project_;
  Stopper stopper_;
  RunningOrder running_;  ///< The lowest priority first.
  ProjectTurns turns_;
  QuotaBooks books_;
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
