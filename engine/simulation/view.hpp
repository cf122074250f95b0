#pragma once

#include <algorithm>
#include <span>
#include <string_view>
#include <vector>

#include "engine/model/names.hpp"
#include "engine/simulation/run_state.hpp"

namespace farm {

class UsableCapacity;
struct TenantRules;

/// What a policy may know of its run: no run times, and nothing of jobs to come but the table of shapes. A cheap
/// handle, always up to date.
class View {
 public:
  explicit View(RunState& state) : state_(&state) {}

  SimTime now() const { return state_->now; }
  /// False in `fill`, where jobs stay for good and one that is not started at once is dropped.
  bool has_clock() const { return state_->has_clock(); }
  const Cluster& cluster() const { return state_->cluster; }
  const Space& space() const { return state_->space; }
  const Queue& queue() const { return state_->queue; }
  std::span<const Shape> shapes() const { return state_->shapes; }
  const UsableCapacity& usable_capacity() const;
  const JobNames& names() const;
  const TenantRules& tenants() const;

  /// How many jobs have arrived, which are those with lower numbers.
  JobId arrived() const { return state_->arrived; }
  /// A job that has arrived.
  const Job& job(JobId id) const { return state_->job(id); }
  /// The job's cell in one of its trace's `extra_columns`; empty if it came from no trace. Throws RunError if the trace
  /// kept no such column.
  std::string_view column(JobId id, std::string_view name) const;
  const Shape& shape_of(JobId id) const { return state_->shape_of(id); }
  bool is_waiting(JobId id) const { return state_->states[id].phase == Phase::waiting; }
  bool is_running(JobId id) const { return state_->states[id].phase == Phase::running; }
  const Waiting& waiting(JobId id) const { return queue().at(state_->states[id].handle); }
  /// Valid until the next start.
  const Running& running(JobId id) const { return in_slot(state_->states[id].handle); }
  const Running& in_slot(int slot) const { return state_->slots[slot]; }
  int running_count() const { return state_->running_count; }
  template <class Visit>
  void for_each_running(Visit visit) const {
    for (const Running& running : state_->slots) {
      if (running.job != no_job) visit(running);
    }
  }

  /// How long the job has held GPUs so far.
  SimTime time_run(JobId id) const {
    return state_->states[id].ran + (is_running(id) ? now() - running(id).start : SimTime{});
  }
  /// How long a running job spends on restarting and fetching its data before it works. Longer than any run while it
  /// still fetches.
  SimTime startup_time(const Running& running) const {
    return state_->progress[running.slot].ready_at() - running.start;
  }
  /// How long a job that is not running is expected to hold GPUs once it starts; always positive.
  SimTime time_needed(JobId id) const { return state_->time_needed(id); }

  /// Lets a policy try changes on the space itself. They must be undone before it acts.
  Trial trial() const { return Trial(state_->space); }
  /// A stream of the policy's own, equal for all policies that name the same purpose.
  Random stream(std::string_view purpose) const { return {state_->seed, purpose}; }
  std::span<const Gate* const> gates() const { return state_->gates; }
  /// The run's effect of that class, which may publish what a scheduler could measure; null if it is off.
  template <class Wanted>
  const Wanted* effect() const {
    for (const auto& effect : state_->effects) {
      if (const auto* wanted = dynamic_cast<const Wanted*>(effect.get())) return wanted;
    }
    return nullptr;
  }

  // While it is being made, a policy may ask for these. What it passes must last as long as it does.
  void listen(Listener& listener) const { state_->listeners.push_back(&listener); }
  void watch(NodeWatcher& watcher) const { state_->space.watch(watcher); }
  void declare_rounds(SimTime interval) const { state_->round = interval; }
  void rank_groups_by(const std::vector<double>& ranks, double key_weight = 0) const {
    state_->queue.rank_groups_by(ranks, key_weight);
  }

 private:
  RunState* state_;
};

}  // namespace farm
