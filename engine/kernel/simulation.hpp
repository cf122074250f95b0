#pragma once

#include <atomic>
#include <memory>
#include <vector>

#include "engine/kernel/job_source.hpp"
#include "engine/kernel/running_jobs.hpp"
#include "engine/kernel/stall_detector.hpp"
#include "engine/kernel/timers.hpp"

namespace farm {

/// The event loop of one run, taken a step at a time:
///
///     while (simulation.advance()) simulation.decide();
///     simulation.finish(output);
///
/// In place of `decide`, which asks the policy, the caller may read `view()` and act for itself. It may also stop
/// early.
class Simulation final : public Actions, private World {
 public:
  /// What a simulation is made with. All that it points to must outlive the simulation.
  struct Parts {
    JobSource& source;
    std::vector<Effect*> effects;
    std::vector<Observer*> observers;
    bool tell_nodes_apart = true;  ///< Whether any effect or observer does; see `Setup`.
    PolicyFactory make_policy;     ///< Without one, jobs wait in arrival order and `decide` does nothing.
  };

  Simulation(RunState& state, const Parts& parts);

  /// Goes to the next instant at which something happens, and handles its ends, then its timers, then its arrivals.
  /// A decision is then due. Returns false, and does nothing, once every job has ended. Throws Stalled if none can.
  bool advance();
  void decide() {
    if (policy_) policy_->decide(view_, *this);
  }
  /// Advances and decides until every job has ended. Throws Cancelled soon after `cancel` becomes true.
  void run_to_end(const std::atomic<bool>& cancel);
  /// Adds what the observers, the effects and the policy report.
  void finish(RunOutput& output);

  const RunState& state() const override { return state_; }
  const View& view() const { return view_; }

  // Actions
  void start(JobId job, const Allocation& allocation) override;
  void stop(JobId job, const StopCost& cost) override;
  void reallocate(std::span<const Grant> grants) override;
  void requeue(JobId job) override;
  void wake_at(SimTime time) override;
  /// Takes a waiting job out of the run for good. No listener hears of it.
  void drop(JobId job);

 private:
  // World
  void set_timer(Effect& effect, SimTime time, std::int64_t tag) override;
  void interrupt(JobId job, const StopCost& cost) override;
  void roll_back(JobId job) override;
  void refresh_speed(JobId job) override;
  void withdraw(const Piece& piece) override;
  void restore(const Piece& piece) override;

  void set_up_policy(const Parts& parts);
  void settle_effects();
  void fire_timers();
  void ask_source();
  void arrive(JobId job);
  void open_window();
  void close_window();
  /// Shows an arriving job to the effects, and says whether their limits could ever allow it.
  bool submit_to_effects(JobId job);
  void enqueue(JobId job);
  void suspend(JobId job, const StopCost& cost, StopReason reason);
  void start_on(const Grant& grant);
  bool could_run_smaller(JobId job);
  /// Throws RunError unless the job is in that phase.
  int handle_of(JobId job, Phase expected, const char* action) const;
  [[noreturn]] void report_stall() const;

  RunState& state_;
  View view_{state_};
  JobSource& source_;
  Participants others_;
  RunningJobs running_{state_, others_};
  Timers timers_;
  StallDetector stall_detector_{state_};
  std::unique_ptr<Policy> policy_;
  bool may_spread_ = false;
  bool may_resize_ = false;

  JobSource::Arrival next_arrival_;
  int unfinished_ = 0;
  bool is_settled_ = true;  ///< The effects have heard of the last decision.
  SimTime window_start_ = never;
  bool window_is_open_ = false;
};

}  // namespace farm
