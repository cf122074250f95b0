#include <algorithm>

#include "engine/effects/tenancy/qos.hpp"
#include "policies/api/registry.hpp"
#include "policies/preemption/stopper.hpp"

namespace farm::policies {
namespace {

class PreemptByOrder final : public Preemption {
 public:
  PreemptByOrder(const View& view, const Options& options) : stopper_(view, options) {}

 private:
  void prepare(Dispatcher& /*dispatcher*/) override { listed_behind_.reset(); }

  bool make_room(Dispatcher& dispatcher, JobId job) override {
    // Jobs are tried in order, so the list for a decision's first mostly serves the rest.
    const Priority bar = dispatcher.order().claim_of(dispatcher.view(), job);
    if (!listed_behind_ || bar < *listed_behind_) {
      stopper_.list_behind(dispatcher, bar, candidates_);
      listed_behind_ = bar;
    }
    const auto end = std::partition_point(candidates_.begin(), candidates_.end(),
                                          [&](const Stoppable& candidate) { return candidate.priority > bar; });
    StillBehind constraints(dispatcher, bar);
    return stopper_.clear_room(dispatcher, job, {candidates_.begin(), end}, constraints);
  }

  /// Since it was listed, a victim may have started again elsewhere, or moved up as others stopped.
  class StillBehind final : public VictimConstraints {
   public:
    StillBehind(const Dispatcher& dispatcher, const Priority& bar) : dispatcher_(dispatcher), bar_(bar) {}
    bool may_take(JobId victim) const override {
      const View& view = dispatcher_.view();
      return view.running(victim).start < view.now() && dispatcher_.order().priority_of(view, victim) > bar_;
    }

   private:
    const Dispatcher& dispatcher_;
    Priority bar_;
  };

  Stopper stopper_;
  std::optional<Priority> listed_behind_;
  std::vector<Stoppable> candidates_;
};

/// As Slurm's preempt/qos: whatever the order, and the QOS with the lowest priority first.
class PreemptByQos final : public Preemption {
 public:
  PreemptByQos(const View& view, const Options& options) : stopper_(view, options) {}

 private:
  bool make_room(Dispatcher& dispatcher, JobId job) override {
    const View& view = dispatcher.view();
    const Qos* qos = stopper_.qos();
    if (qos == nullptr || !qos->lists_any(view.job(job))) return false;
    stopper_.list(dispatcher, candidates_, [&](const Running& running) {
      const Job& victim = view.job(running.job);
      const Priority priority{.key = -qos->rule_of(victim).priority};
      return qos->lists(view.job(job), victim) ? std::optional(priority) : std::nullopt;
    });
    VictimConstraints constraints;
    return stopper_.clear_room(dispatcher, job, candidates_, constraints);
  }

  Stopper stopper_;
  std::vector<Stoppable> candidates_;
};

}  // namespace

Part preempt_preemption() {
  return {"preempt",
          "A job with no room stops running jobs that come after it in the order\n"
          "It stops as few as it needs, the last in the order first, and none if that would not make room.",
          maker<Preemption, PreemptByOrder>(), with_stop_options()};
}

Part qos_preemption() {
  return {"preempt-qos",
          "A job with no room stops running jobs whose QOS its own lists under preempts\n"
          "It stops as few as it needs, from the QOS with the lowest priority first.",
          maker<Preemption, PreemptByQos>(), with_stop_options()};
}

}  // namespace farm::policies
