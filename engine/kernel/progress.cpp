#include "engine/kernel/progress.hpp"

#include <algorithm>
#include <cmath>

namespace farm {

void Progress::advance(SimTime now) {
  SimTime time = now - since_;
  since_ = now;
  const SimTime paused = std::min(time, pause_);
  pause_ -= paused;
  time -= paused;
  if (pause_ > SimTime{}) return;
  if (saving_) {
    saved_ = done_;
    saved_at_ = now - time;
  }
  saving_ = false;

  const auto [interval, cost] = checkpoints_;
  if (interval == Work{} || saved_ + interval >= work_) return work_for(time);
  const SimTime until_save = time_for(interval - unsaved());
  if (time < until_save) return work_for(time);

  time -= until_save;
  const SimTime cycle = cost + time_for(interval);
  const auto cycles = std::min(time / cycle, (work_ - saved_ - least_work) / interval - 1);
  time -= cycles * cycle;
  saved_ = saved_ + interval * cycles;
  done_ = saved_ + interval;
  if (time < cost) {
    pause_ = cost - time;
    saving_ = true;
    if (cycles > 0) saved_at_ = now - time - time_for(interval);
  } else {
    saved_ = done_;
    saved_at_ = now - (time - cost);
    work_for(time - cost);
  }
}

void Progress::roll_back() {
  done_ = saved_;
  if (saving_) pause_ = {};
  saved_at_ = since_ + pause_;
  saving_ = false;
}

[[gnu::noinline]] SimTime Progress::slowed_finish() const {
  double wait = static_cast<double>((pause_ + time_for(work_ - done_)).count());
  if (checkpoints_.interval > Work{}) {
    const auto saves = (work_ - (saving_ ? done_ : saved_) - least_work) / checkpoints_.interval;
    wait += static_cast<double>(saves) * static_cast<double>(checkpoints_.cost.count());
  }
  return wait >= static_cast<double>((never - since_).count()) ? never : since_ + SimTime{std::llround(wait)};
}

void Progress::work_for(SimTime time) {
  // Rounding must not finish the job ahead of its end event.
  done_ = std::min(done_ + Work::done_in(time, speed_), work_ - least_work);
}

}  // namespace farm
