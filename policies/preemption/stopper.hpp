#pragma once

#include <functional>
#include <optional>
#include <tuple>
#include <utility>
#include <vector>

#include "policies/api/dispatcher.hpp"
#include "policies/api/registry.hpp"
#include "policies/preemption/vacancy.hpp"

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
  NodeId node;  ///< By `Vacancy::countable_on`. It is kept here so that a search need not look the job up.
  Milli gpus;

  static Stoppable of(const Running& running, const Priority& priority) {
    return {priority, running.start, running.job, Vacancy::countable_on(running), running.gpus};
  }
  bool operator>(const Stoppable& other) const {
    return std::tie(priority, start, job) > std::tie(other.priority, other.start, other.job);
  }
};

/// Each call gives a running job that may be stopped, the likeliest victim first, and null after the last.
using Candidates = std::function<const Stoppable*()>;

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
  /// Equal for waiting jobs to which that gives the same answers, and 0 if it allows all.
  int qos_key(JobId job) const;

  /// Whether the job may never be stopped.
  bool is_exempt(const Running& running) const;
  /// Whether it has yet to run for `min_run`.
  bool is_too_young(const Running& running) const { return view_.now() - running.start < min_run_; }
  void wake_when_old_enough(Dispatcher& dispatcher, const Running& running);
  /// Where jobs can take turns for ever, each turn must outlast its start-up, and the work that earlier ones lost.
  bool has_had_its_turn(JobId job, bool order_drifts) const {
    return (!order_drifts && min_run_ == SimTime{}) || outlasts_its_costs(view_.running(job));
  }
  bool order_drifts(const Dispatcher& dispatcher) const { return dispatcher.order().next_change(view_) <= view_.now(); }

  /// Lists the running jobs that may be stopped now and for which `priority_of(running)` has a value, the likeliest
  /// victim first. Visits every running job.
  template <class StandingOf>
  void list(Dispatcher& dispatcher, std::vector<Stoppable>& candidates, StandingOf priority_of);

  /// Takes candidates in turn until the job has room and the constraints are met, spares those that prove needless,
  /// last taken first, and stops the rest. Stops none, and returns false, if all would not do.
  bool clear_room(Dispatcher& dispatcher, JobId job, const Candidates& candidates, VictimConstraints& constraints);
  void stop(Dispatcher& dispatcher, JobId victim) const;

 private:
  bool may_stop(Dispatcher& dispatcher, const Running& running, bool order_drifts);
  bool outlasts_its_costs(const Running& running) const;
  SimTime overhead_of(const Running& running) const;
  static void sort(std::vector<Stoppable>& candidates, std::ptrdiff_t likely_sorted);

  View view_;
  const Qos* qos_;
  bool is_fill_;
  SimTime overhead_;
  SimTime gang_overhead_;
  SimTime min_run_;
  bool loses_work_;
  SimTime next_wake_ = -never;
  Vacancy vacancy_{view_};
  std::vector<Stoppable> last_list_;
  std::int64_t listing_ = 0;
  std::vector<std::int64_t> considered_in_;  ///< By slot: the last listing that looked at it.
};

template <class StandingOf>
void Stopper::list(Dispatcher& dispatcher, std::vector<Stoppable>& candidates, StandingOf priority_of) {
  const bool drifts = order_drifts(dispatcher);
  ++listing_;
  const auto consider = [&](const Running& running) {
    if (running.slot >= std::ssize(considered_in_)) considered_in_.resize(2 * running.slot + 1);
    if (std::exchange(considered_in_[running.slot], listing_) == listing_) return;
    const std::optional<Priority> priority = priority_of(running);
    if (priority && may_stop(dispatcher, running, drifts)) {
      candidates.push_back(Stoppable::of(running, *priority));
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
