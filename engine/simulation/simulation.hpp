#pragma once

#include <memory>
#include <optional>
#include <queue>
#include <tuple>
#include <vector>

#include "engine/effects/effect.hpp"
#include "engine/metrics/usage_meter.hpp"
#include "engine/model/indexed_heap.hpp"
#include "engine/simulation/simulate.hpp"

namespace farm {

/// The event loop of one run. At each instant: ends, effects' timers, arrivals, wake-ups, then one decision.
class Simulation final : private Actions, private World {
 public:
  /// Everything passed must outlive the simulation.
  Simulation(RunState& state, const PolicyFactory& make_policy, std::vector<Observer*> observers);

  /// Runs until every job has ended, then gathers what the observers, the effects and the policy report.
  RunOutput run(const std::atomic<bool>* cancel);

 private:
  struct Timer {
    SimTime time;
    std::int64_t serial;
    Effect* effect;  ///< Null for a policy's wake-up.
    std::int64_t tag;

    bool operator>(const Timer& other) const { return std::tie(time, serial) > std::tie(other.time, other.serial); }
  };

  // Actions
  void start(JobId job, const Allocation& allocation) override;
  void stop(JobId job, const StopCost& cost) override;
  void requeue(JobId job) override;
  void wake_at(SimTime time) override;

  // World
  const RunState& state() const override { return state_; }
  void set_timer(Effect& effect, SimTime time, std::int64_t tag) override;
  void interrupt(JobId job, const StopCost& cost) override;
  void roll_back(JobId job) override;
  void refresh_speed(JobId job) override;
  void withdraw(const Piece& piece) override;
  void restore(const Piece& piece) override;

  /// Call `tell` on each. The usage meter goes by its own type, so that it costs no virtual call.
  template <class Tell>
  void tell_observers(Tell tell);
  template <class Tell>
  void tell_listeners(Tell tell);

  void run_to_end(const std::atomic<bool>& cancel);
  void step(SimTime time);
  void fire_timers();
  void add_timer(SimTime time, Effect* effect, std::int64_t tag);
  SimTime find_next_arrival() const;
  void arrive(JobId job);
  void move_window(JobId arriving);
  /// Shows an arriving job to the effects, and says whether their gates could ever let it through.
  bool submit_to_effects(JobId job);
  void enqueue(JobId job);
  void decide();
  void drop_waiting_jobs();
  Running& occupy_slot(JobId job);
  void add_slot();
  /// How long the effects keep a starting job waiting on its GPUs, which does not count against its time limit.
  SimTime prepare(const Running& running);
  void schedule_end(const Running& running);
  void end(int slot);
  void suspend(JobId job, const StopCost& cost, StopReason reason);
  void release(Running& running, StopReason reason);
  int handle_of(JobId job, Phase expected, const char* action) const;
  [[noreturn]] void report_stall() const;

  RunState& state_;
  View view_;
  std::optional<UsageMeter> usage_;  ///< Of every timed run.
  std::vector<Observer*> observers_;
  std::unique_ptr<Policy> policy_;
  bool may_spread_ = false;

  IndexedHeap ends_;  ///< By slot.
  std::priority_queue<Timer, std::vector<Timer>, std::greater<>> timers_;
  std::int64_t timers_set_ = 0;
  std::vector<int> spare_slots_;
  SimTime next_timer_ = never;
  SimTime next_arrival_ = never;
  JobId unfinished_ = 0;
  JobId first_measured_ = 0;
  JobId moves_window_ = 0;  ///< The next job whose arrival opens or closes the window.
  bool window_is_open_ = false;
  std::int64_t steps_without_progress_ = 0;
};

}  // namespace farm
