#pragma once

#include <vector>

#include "engine/kernel/effect.hpp"
#include "engine/model/indexed_heap.hpp"

namespace farm {

/// Those who take part in a run beside its jobs. Each list is told in order.
struct Participants {
  std::vector<Effect*> effects;
  std::vector<Observer*> observers;  ///< Ends with the effects.
  std::vector<Listener*> listeners;  ///< The observers, and then the parts of the policy that listen.
};

/// The jobs on their GPUs, and when each will end. The simulation has checked each call.
class RunningJobs {
 public:
  /// Both outlive this.
  RunningJobs(RunState& state, const Participants& participants) : state_(state), others_(participants) {}

  /// `never` or later if no job would end as things stand.
  SimTime next_end() const { return ends_.top().time; }

  /// Takes a waiting job from the queue. Throws RunError if the allocation is not free.
  void begin(JobId job, const Allocation& allocation, ShapeId granted);
  void begin(JobId job, const Allocation& allocation) { begin(job, allocation, state_.job(job).shape); }
  /// Ends a job whose end is `next_end`, which is now.
  void end_next();
  /// Takes a job off its GPUs, and keeps what it has done for its next start.
  void stop(int slot, const StopCost& cost, StopReason reason);
  /// Takes a job back to its last checkpoint, without moving it.
  void roll_back(int slot);
  /// Asks all effects again for a job's speed, and moves its end.
  void refresh_speed(int slot);

 private:
  Running& occupy_slot(JobId job, ShapeId granted);
  void add_slot();
  /// How long the effects keep a starting job waiting on its GPUs, which does not count against its time limit.
  SimTime prepare(const Running& running);
  void schedule_end(Running& running);
  void release(Running& running, StopReason reason);

  RunState& state_;
  const Participants& others_;
  IndexedHeap ends_;  ///< By slot.
  std::vector<int> spare_slots_;
};

}  // namespace farm
