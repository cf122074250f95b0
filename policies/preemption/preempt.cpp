#include <algorithm>
#include <optional>
#include <vector>

#include "engine/effects/tenancy/qos.hpp"
#include "policies/api/registry.hpp"
#include "policies/preemption/jobs_behind.hpp"
#include "policies/preemption/running_order.hpp"
#include "policies/preemption/stopper.hpp"

namespace farm::policies {
namespace {

class PreemptByOrder final : public Preemption {
 public:
  PreemptByOrder(const View& view, const Options& options) : stopper_(view, options), behind_(view, stopper_) {}

 private:
  void prepare(Dispatcher& /*dispatcher*/) override { behind_.begin_decision(); }

  [[gnu::flatten]] bool make_room(Dispatcher& dispatcher, JobId job) override {
    return behind_.clear_room(dispatcher, job, dispatcher.order().claim_of(dispatcher.view(), job));
  }

  std::int64_t reach_key(JobId job) const override { return stopper_.qos_key(job); }

  Stopper stopper_;
  JobsBehind behind_;
};

/// As Slurm's preempt/qos: whatever the order, and the QOS with the lowest priority first.
class PreemptByQos final : public Preemption {
 public:
  PreemptByQos(const View& view, const Options& options)
      : stopper_(view, options), qos_(stopper_.qos()), running_(view, stopper_), bars_(view.names().qos.size()) {}

 private:
  bool make_room(Dispatcher& dispatcher, JobId job) override {
    const View& view = dispatcher.view();
    if (qos_ == nullptr || !qos_->lists_any(view.job(job))) return false;
    const auto is_listed = [&](JobId victim) { return qos_->lists(view.job(job), view.job(victim)); };
    const auto place_of = [&](const Running& running) { return RunningOrder::Place{rank(view.job(running.job))}; };
    running_.catch_up(dispatcher, place_of, is_listed);
    return running_.clear_room(dispatcher, job, bar_for(view.job(job)),
                               [&](const Stoppable& victim) { return is_listed(victim.job); });
  }

  std::int64_t reach_key(JobId job) const override { return stopper_.qos_key(job); }

  Priority rank(const Job& job) const { return {.key = -std::int64_t{qos_->rule_of(job).priority}}; }

  /// Every QOS that the job's own lists is behind this.
  Priority bar_for(const Job& job) {
    std::optional<Priority>& bar = bars_[job.qos];
    if (bar) return *bar;
    Priority first{.key = unlimited};
    for (Job victim; victim.qos < std::ssize(bars_); ++victim.qos) {
      if (qos_->lists(job, victim)) first = std::min(first, rank(victim));
    }
    return bar.emplace(Priority{.key = first.key - 1});
  }

  Stopper stopper_;
  const Qos* qos_;
  RunningOrder running_;
  std::vector<std::optional<Priority>> bars_;  ///< By QOS.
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
