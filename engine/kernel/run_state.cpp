#include "engine/kernel/run_state.hpp"

namespace farm {

Progress RunState::progress_of(JobId id) const {
  Progress current = progress[states[id].handle];
  current.advance(now);
  return current;
}

Work RunState::work_done(JobId id) const {
  if (states[id].phase == Phase::finished) return job(id).work();
  return states[id].phase == Phase::running ? progress_of(id).done() : saved_progress(id).done;
}

Work RunState::work_saved(JobId id) const {
  return work_done(id) - (states[id].phase == Phase::running ? progress_of(id).unsaved() : Work{});
}

}  // namespace farm
