#include "policies/admission/cohort.hpp"

#include "engine/effects/tenancy/quotas.hpp"
#include "policies/admission/project_turns.hpp"
#include "policies/api/dispatcher.hpp"
#include "policies/api/registry.hpp"

namespace farm::policies {
namespace {

/// Kueue's cycle, with a project for each ClusterQueue: each offers its first job, and those that need not borrow go
/// before those that must. No estimate is used.
///
/// A first job that cannot start keeps its quota from the jobs after it, unless it could reclaim that later. Kueue does
/// so for one cycle, and only a strict queue offers the same job in the next.
class Cohort final : public Admission {
 public:
  Cohort(const View& view, const Options& options)
      : quotas_(view.find<Quotas>()),
        is_strict_(options.word("queueingStrategy") == "StrictFIFO"),
        turns_(view, quotas_ != nullptr) {}

 private:
  void admit(Dispatcher& dispatcher) override {
    dispatcher.repeat_after_stops([&] { pass(dispatcher); });
  }

  void pass(Dispatcher& dispatcher) {
    const View& view = dispatcher.view();
    const bool reserves = is_strict_ && quotas_ != nullptr && !dispatcher.always_reclaims();
    reserver_ = no_job;
    // A job that is too large to start is still its project's first, and so decides when the others get their turn.
    turns_.open();
    while (dispatcher.preempts() || view.queue().least_gpus() <= view.space().free_gpus()) {
      const Waiting next = next_in_turn(view);
      if (!next) break;
      if (try_start(dispatcher, next.job)) continue;
      if (reserves) reserve(view, next.job);
      if (is_strict_) {
        turns_.close_project(next);
      } else if (dispatcher.verdict(next.job) == LimitVerdict::holds_longer) {
        turns_.close_longer(next);
      } else {
        turns_.close_subqueue(next);
      }
    }
  }

  bool try_start(Dispatcher& dispatcher, JobId job) {
    if (reserver_ == no_job) return dispatcher.try_start_through_limits(job);
    const NameId project = dispatcher.view().job(job).project;
    if (!with_reserved_.admits(project, quotas_->charge(job)) || !dispatcher.try_start_through_limits(job))
      return false;
    with_reserved_.add(project, quotas_->charge(job));
    return true;
  }

  void reserve(const View& view, JobId job) {
    const NameId project = view.job(job).project;
    if (!quotas_->ledger().could_cover(project, quotas_->charge(job))) return;
    if (reserver_ == no_job) {
      with_reserved_ = quotas_->ledger();
      reserver_ = job;
    }
    with_reserved_.reserve(project, quotas_->charge(job));
  }

  Waiting next_in_turn(const View& view) {
    const Waiting within_quota = quotas_ == nullptr ? Waiting{} : turns_.next([&](JobId job) {
      return quotas_->ledger().is_within_quota(view.job(job).project, quotas_->charge(job));
    });
    return within_quota ? within_quota : turns_.next([](JobId) { return true; });
  }

  WaitReason why_waiting(Dispatcher& dispatcher, JobId job) override {
    const View& view = dispatcher.view();
    turns_.open();
    const auto is_alongside = [&](JobId head) {
      return quotas_ == nullptr || view.job(head).project == view.job(job).project;
    };
    const JobId head = turns_.next(is_alongside).job;
    return {"behind", head == job && reserver_ != no_job ? reserver_ : head};
  }

  const Quotas* quotas_;
  bool is_strict_;
  ProjectTurns turns_;
  JobId reserver_ = no_job;    ///< The first job of the last pass that kept quota for itself.
  QuotaLedger with_reserved_;  ///< Valid if there is one.
};

}  // namespace

Option queueing_strategy_option() {
  return {.name = "queueingStrategy",
          .preset = std::string("BestEffortFIFO"),
          .meaning =
              "With StrictFIFO, a job that cannot start blocks the rest of its project's queue. With BestEffortFIFO it "
              "is passed over",
          .words = {"BestEffortFIFO", "StrictFIFO"}};
}

Part cohort_admission() {
  return {"cohort",
          "Kueue's admission: a queue for each project, and jobs that need not borrow go first",
          maker<Admission, Cohort>(),
          {queueing_strategy_option()}};
}

}  // namespace farm::policies
