#include "policies/admission/cohort.hpp"

#include "engine/effects/quotas.hpp"
#include "policies/admission/admission.hpp"
#include "policies/admission/project_turns.hpp"
#include "policies/registry.hpp"

namespace farm::policies {
namespace {

/// Kueue's cycle, with a project for each ClusterQueue: each offers its first job, and those that need not borrow go
/// before those that must. Nothing is reserved, and no estimate is used.
class Cohort final : public Admission {
 public:
  Cohort(const View& view, const Options& options)
      : quotas_(view.effect<Quotas>()),
        is_strict_(options.word("queueingStrategy") == "StrictFIFO"),
        turns_(view, quotas_ != nullptr) {}

 private:
  bool needs_node_names() const override { return false; }

  void admit(Dispatcher& dispatcher) override {
    dispatcher.repeat_after_stops([&] {
      turns_.open(is_strict_ || dispatcher.preempts() ? unlimited : dispatcher.view().space().free_gpus());
      while (const Waiting next = next_in_turn(dispatcher.view())) {
        if (dispatcher.try_start_through_gates(next.job)) continue;
        if (dispatcher.passage(next.job) == Passage::closed_to_longer && !is_strict_) {
          turns_.close_longer(next);
        } else {
          is_strict_ ? turns_.close_project(next) : turns_.close_lane(next);
        }
      }
    });
  }

  Waiting next_in_turn(const View& view) {
    const Waiting within_quota = quotas_ == nullptr ? Waiting{} : turns_.next([&](JobId job) {
      return quotas_->ledger().is_within_quota(view.job(job).project, quotas_->charge(job));
    });
    return within_quota ? within_quota : turns_.next([](JobId) { return true; });
  }

  WaitReason why_waiting(Dispatcher& dispatcher, JobId job) override {
    const View& view = dispatcher.view();
    turns_.open(unlimited);
    const auto is_alongside = [&](JobId head) {
      return quotas_ == nullptr || view.job(head).project == view.job(job).project;
    };
    return {"behind", turns_.next(is_alongside).job};
  }

  const Quotas* quotas_;
  bool is_strict_;
  ProjectTurns turns_;
};

}  // namespace

Option queueing_strategy_option() {
  return {.name = "queueingStrategy",
          .preset = std::string("BestEffortFIFO"),
          .meaning = "Whether a job that cannot start is passed over, or blocks the rest of its project",
          .words = {"BestEffortFIFO", "StrictFIFO"}};
}

Part cohort_admission() {
  return {"cohort",
          "A queue for each project, as in Kueue; jobs that need not borrow go first",
          maker<Admission, Cohort>(),
          {queueing_strategy_option()}};
}

}  // namespace farm::policies
