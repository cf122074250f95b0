#include "engine/simulation/progress.hpp"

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
  if (interval == SimTime{} || saved_ + interval >= work_) return work_for(time);
  const SimTime until_save = time_for(interval - unsaved());
  if (time < until_save) return work_for(time);

  time -= until_save;
  const SimTime cycle = cost + time_for(interval);
  const auto cycles = std::min(time / cycle, (work_ - saved_ - SimTime{1}) / interval - 1);
  time -= cycles * cycle;
  saved_ += cycles * interval;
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
  if (checkpoints_.interval > SimTime{}) {
    const auto saves = (work_ - (saving_ ? done_ : saved_) - SimTime{1}) / checkpoints_.interval;
    wait += static_cast<double>(saves) * static_cast<double>(checkpoints_.cost.count());
  }
  return wait >= static_cast<double>((never - since_).count()) ? never : since_ + SimTime{std::llround(wait)};
}

SimTime Progress::time_for(SimTime work) const {
  const double time = std::ceil(static_cast<double>(work.count()) / speed_);
  return time < static_cast<double>(never.count()) ? SimTime{static_cast<std::int64_t>(time)} : never;
}

void Progress::work_for(SimTime time) {
  // Rounding must not finish the job ahead of its end event.
  const SimTime work{static_cast<std::int64_t>(static_cast<double>(time.count()) * speed_)};
  done_ = std::min(done_ + work, work_ - SimTime{1});
}

}  // namespace farm
