#include "experiments/replay/rejection_recorder.hpp"

#include <fmt/format.h>

#include "experiments/traces/describe/rejection.hpp"

namespace farm::experiments {
namespace {

std::string more_than_limits_allow(const RunState& state, JobId id) {
  std::string cause;
  for (const Limit* limit : state.limits) {
    if (limit->could_ever_allow(id)) continue;
    cause += (cause.empty() ? "more than " : ", and more than ") + limit->most_allowed(id);
  }
  return cause;
}

}  // namespace

void RejectionRecorder::report(const RunState& state, RunOutput& /*output*/) {
  std::map<ShapeId, std::string> by_shape;
  for (JobId id = 0; id < state.job_count(); ++id) {
    if (state.states[id].phase != Phase::rejected) continue;
    if (state.shape_of(id).can_run()) {
      causes_[id] = more_than_limits_allow(state, id);
      continue;
    }
    std::string& cause = by_shape[state.job(id).shape];
    if (cause.empty()) {
      const traces::Rejection why = traces::why_rejected(state.shape_of(id).request, state.cluster);
      cause = fmt::format("{}, since {}", why.asked, why.lack);
    }
    causes_[id] = cause;
  }
}

}  // namespace farm::experiments
