#pragma once

#include <optional>

#include "engine/kernel/observer.hpp"

namespace farm {

class Effect;

/// What an effect can do to a run.
class World {
 public:
  virtual ~World() = default;

  virtual const RunState& state() const = 0;
  /// Calls `effect.on_timer(world, tag)` at a time that is not past. Timers of one instant fire in the order set.
  virtual void set_timer(Effect& effect, SimTime time, std::int64_t tag) = 0;
  /// Sends a running job back to the queue.
  virtual void interrupt(JobId job, const StopCost& cost) = 0;
  /// Takes a running job back to its last checkpoint, without moving it.
  virtual void roll_back(JobId job) = 0;
  /// Asks all effects again for a running job's speed, and moves its end.
  virtual void refresh_speed(JobId job) = 0;
  /// Takes free capacity away from jobs, until exactly that piece is restored.
  virtual void withdraw(const Piece& piece) = 0;
  virtual void restore(const Piece& piece) = 0;
};

/// Something that happens to jobs whatever the policy, such as faults, speeds or quotas. An effect owns its timers and
/// random streams, and never chooses which jobs run. An instance serves one run.
class Effect : public Observer {
 public:
  /// At the time of the first arrival, before it.
  virtual void start(World& /*world*/) {}
  /// May change what policies will know of a job that is arriving, before any limit or listener hears of it.
  virtual void on_submit(JobId /*id*/, Job& /*job*/) {}
  virtual void on_timer(World& /*world*/, std::int64_t /*tag*/) {}
  /// After each decision, when speeds that depend on what else runs can be refreshed.
  virtual void settle(World& /*world*/) {}
  /// Readies a starting job's devices, before `on_start`, and says how long the job must wait on them for that.
  virtual SimTime prepare(const Running& /*running*/) { return {}; }
  /// A job's speed is the product over all effects. Asked after `on_start`, and on each refresh.
  virtual double speed(const Running& /*running*/) const { return 1; }
  /// Asked at each start; the last effect that answers decides.
  virtual std::optional<Checkpoints> checkpoints(const Running& /*running*/) const { return std::nullopt; }
  /// How it could have brought a run to a stall, for the message.
  virtual std::string_view stall_cause() const { return {}; }
  /// A condition that it puts on starting jobs.
  virtual const Limit* start_limit() const { return nullptr; }
};

}  // namespace farm
