#pragma once

#include <memory>
#include <vector>

#include "engine/simulation/simulate.hpp"
#include "engine/simulation/stays.hpp"
#include "engine/simulation/timers.hpp"

namespace farm {

/// The event loop of one run. At each instant: ends, effects' timers, arrivals, wake-ups, then one decision.
class Simulation final : private Actions, private World {
 public:
  /// Everything passed must outlive the simulation.
  Simulation(RunState& state, const PolicyFactory& make_policy, std::vector<Observer*> observers);

  /// Runs until every job has ended, then gathers what the observers, the effects and the policy report.
  RunOutput run(const std::atomic<bool>* cancel);

 private:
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

  void run_to_end(const std::atomic<bool>& cancel);
  void step(SimTime time);
  void fire_timers();
  SimTime find_next_arrival() const;
  void arrive(JobId job);
  void move_window(JobId arriving);
  /// Shows an arriving job to the effects, and says whether their gates could ever let it through.
  bool submit_to_effects(JobId job);
  void enqueue(JobId job);
  void decide();
  void drop_waiting_jobs();
  void suspend(JobId job, const StopCost& cost, StopReason reason);
  /// Throws RunError unless the job is in that phase.
  int handle_of(JobId job, Phase expected, const char* action) const;
  [[noreturn]] void report_stall() const;

  RunState& state_;
  View view_;
  Audience audience_;
  Stays stays_{state_, audience_};
  Timers timers_;
  std::unique_ptr<Policy> policy_;
  bool may_spread_ = false;

  SimTime next_arrival_ = never;
  JobId unfinished_ = 0;
  JobId first_measured_ = 0;
  JobId moves_window_ = 0;  ///< The next job whose arrival opens or closes the window.
  bool window_is_open_ = false;
  std::int64_t steps_without_progress_ = 0;
};

}  // namespace farm
