#pragma once

#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "policies/api/dispatcher.hpp"
#include "policies/api/registry.hpp"

namespace farm {
class Qos;
}

namespace farm::policies {

/// A part's own options, followed by those that say what a stop costs.
std::vector<Option> with_stop_options(std::vector<Option> own = {});

/// A running job that could be stopped.
struct Stoppable {
  Priority priority;  ///< The highest is stopped first.
  SimTime start;      ///< Then the one that started last.
  JobId job;
  Milli gpus;
};

/// Conditions on a choice of victims other than room, such as that a quota must then allow the start.
class VictimConstraints {
 public:
  virtual ~VictimConstraints() = default;
  virtual bool may_take(JobId /*victim*/) const { return true; }
  /// The victim is now taken (-1) or spared again (+1).
  virtual void count(JobId /*victim*/, int /*sign*/) {}
  virtual bool are_satisfied() const { return true; }
};

/// What all preemptions share: who is safe, how few must go, and what it costs them.
class Stopper {
 public:
  /// The options are those of `with_stop_options`.
  Stopper(const View& view, const Options& options);

  /// Null if the run has none.
  const Qos* qos() const { return qos_; }
  /// Whether the QOS of a waiting job lets a running one be stopped for it.
  bool qos_allows(JobId job, JobId victim) const;

  /// Lists the running jobs that may be stopped now and for which `priority_of(running)` has a value, the likeliest
  /// victim first. Visits every running job.
  template <class StandingOf>
  void list(Dispatcher& dispatcher, std::vector<Stoppable>& candidates, StandingOf priority_of);
  /// The same for the jobs that started before this instant and come after `bar` in the policy's order.
  void list_behind(Dispatcher& dispatcher, const Priority& bar, std::vector<Stoppable>& candidates);

  /// Takes candidates in turn until the job has room and the constraints are met, spares those that prove needless,
  /// last taken first, and stops the rest. Stops none, and returns false, if all would not do.
  bool clear_room(Dispatcher& dispatcher, JobId job, std::span<const Stoppable> candidates,
                  VictimConstraints& constraints);
  void stop(Dispatcher& dispatcher, JobId victim) const;

 private:
  bool may_stop(Dispatcher& dispatcher, const Running& running, bool order_drifts);
  SimTime overhead_of(const Running& running) const;
  static void sort(std::vector<Stoppable>& candidates, std::ptrdiff_t likely_sorted);

  View view_;
  const Qos* qos_;
  SimTime overhead_;
  SimTime gang_overhead_;
  SimTime min_run_;
  bool loses_work_;
  SimTime next_wake_ = -never;
  std::vector<JobId> victims_;
  std::vector<Stoppable> last_list_;
  std::int64_t listing_ = 0;
  std::vector<std::int64_t> considered_in_;  ///< By slot: the last listing that looked at it.
};

template <class StandingOf>
void Stopper::list(Dispatcher& dispatcher, std::vector<Stoppable>& candidates, StandingOf priority_of) {
  const bool order_drifts = dispatcher.order().next_change(view_) <= view_.now();
  ++listing_;
  const auto consider = [&](const Running& running) {
    if (running.slot >= std::ssize(considered_in_)) considered_in_.resize(2 * running.slot + 1);
    if (std::exchange(considered_in_[running.slot], listing_) == listing_) return;
    const std::optional<Priority> priority = priority_of(running);
    if (priority && may_stop(dispatcher, running, order_drifts)) {
      candidates.push_back({*priority, running.start, running.job, running.gpus});
    }
  };
  // Those of the last list are taken first, since most orders keep them sorted.
  candidates.swap(last_list_);
  candidates.clear();
  for (const Stoppable& last : last_list_) {
    if (view_.is_running(last.job) && view_.running(last.job).start == last.start) consider(view_.running(last.job));
  }
  const auto known = std::ssize(candidates);
  view_.for_each_running(consider);
  sort(candidates, known);
}

}  // namespace farm::policies
