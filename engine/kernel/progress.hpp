#pragma once

#include "engine/model/units.hpp"

namespace farm {

/// A job saves its state after each `interval` of work, and does none for `cost` meanwhile. It does not save at its
/// end.
struct Checkpoints {
  Work interval;  ///< 0 for none.
  SimTime cost{};
};

/// How far a running job has come. Restarts and saves take their time at any speed.
class Progress {
 public:
  Progress() = default;
  /// Starts at full speed with `done` of `work` saved, after a pause.
  Progress(SimTime now, Work work, Work done, SimTime pause)
      : since_(now),
        work_(work),
        done_(done),
        saved_(done),
        pause_(pause),
        ready_at_(now + pause),
        saved_at_(now + pause) {}

  /// The figures below are as of the last call to this.
  void advance(SimTime now);
  Work done() const { return done_; }
  Work unsaved() const { return done_ - saved_; }
  /// The time that going back to the last save would waste.
  SimTime unsaved_time() const { return max_time(since_ - saved_at_, SimTime{}); }
  /// When it begins to work, after its restart and any start at speed 0; `never` while that lasts.
  SimTime ready_at() const { return ready_at_; }
  /// What is left of a restart or a save.
  SimTime pause() const { return pause_; }
  double speed() const { return speed_; }
  /// When the work will be done if nothing changes; `never` at speed 0.
  SimTime finish() const {
    return speed_ == 1 && checkpoints_.interval == Work{} ? since_ + pause_ + (work_ - done_).at_full_speed()
                                                          : slowed_finish();
  }

  void set_speed(double speed) {
    speed_ = speed;
    if (ready_at_ >= since_) ready_at_ = speed > 0 ? since_ + pause_ : never;
  }
  /// Only while nothing is unsaved.
  void set_checkpoints(const Checkpoints& checkpoints) { checkpoints_ = checkpoints; }
  /// Goes back to the last save, dropping one that is under way.
  void roll_back();

 private:
  SimTime slowed_finish() const;
  SimTime time_for(Work work) const { return work.time_at(speed_); }
  void work_for(SimTime time);

  SimTime since_{};
  Work work_;
  Work done_;
  Work saved_;
  SimTime pause_{};
  SimTime ready_at_{};
  SimTime saved_at_{};  ///< When the last save or restart ended, or this restart will.
  Checkpoints checkpoints_;
  double speed_ = 1;
  bool saving_ = false;
};

}  // namespace farm
