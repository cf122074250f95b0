#pragma once

#include "engine/kernel/run_state.hpp"

namespace farm {

/// A listener that also hears the clock, may read the whole state, and reports at the end. It alters nothing.
class Observer : public Listener {
 public:
  /// Before the first event. The state lasts until `report` returns.
  virtual void on_begin(const RunState& /*state*/) {}
  /// The decision at `state.now` has been made, and the state will stand as it is until `until`.
  virtual void on_advance(const RunState& /*state*/, SimTime /*until*/) {}
  /// Time averages are taken over a window, from the first measured job's arrival to the last arrival. If those are
  /// one instant, it lasts to the end of the run. `end` is `never` if it is not yet known.
  virtual void on_window_open(const RunState& /*state*/, SimTime /*end*/) {}
  virtual void on_window_close(const RunState& /*state*/) {}
  /// A running job's work since its last checkpoint is lost.
  virtual void on_work_lost(const Running& /*running*/, Work /*lost*/) {}
  /// The policy is about to stop a job, which costs it a restart and that much work.
  virtual void on_preempt(const Running& /*running*/, SimTime /*restart*/, Work /*lost*/) {}
  virtual void report(const RunState& /*state*/, RunOutput& /*output*/) {}
};

}  // namespace farm
