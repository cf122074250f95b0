#include "experiments/replay/rejection_recorder.hpp"

#include <fmt/format.h>

#include <string_view>

#include "engine/simulation/gate.hpp"
#include "engine/simulation/run_state.hpp"
#include "engine/simulation/scenario.hpp"
#include "experiments/text/strings.hpp"
#include "experiments/traces/rejection.hpp"

namespace farm::experiments {
namespace {

std::string more_than_gates_allow(const RunState& state, JobId id) {
  const JobNames& names = state.scenario.workload().names();
  const std::map<std::string_view, std::string> limits{
      {"quota", fmt::format("the quota of the project {} and all that it may borrow",
                            in_quotes(names.projects[state.job(id).project]))},
      {"qos", fmt::format("the QOS {} allows one user", in_quotes(names.qos[state.job(id).qos]))},
      {"power", "the power budget leaves above the idle cluster's draw"}};
  std::string cause;
  for (const Gate* gate : state.gates) {
    if (gate->could_ever_open(id)) continue;
    const auto limit = limits.find(gate->name());
    cause += cause.empty() ? "more than " : ", and more than ";
    cause += limit != limits.end() ? limit->second : in_quotes(gate->name()) + " allows";
  }
  return cause;
}

}  // namespace

void RejectionRecorder::report(const RunState& state, RunOutput& /*output*/) {
  std::map<ShapeId, std::string> by_shape;
  for (JobId id = 0; id < state.job_count(); ++id) {
    if (state.states[id].phase != Phase::rejected) continue;
    if (state.shape_of(id).can_run()) {
      causes_[id] = more_than_gates_allow(state, id);
      continue;
    }
    std::string& cause = by_shape[state.job(id).shape];
    if (cause.empty()) {
      const traces::Rejection why = traces::why_rejected(state.shape_of(id).request, state.scenario.cluster());
      cause = fmt::format("{}, since {}", why.asked, why.lack);
    }
    causes_[id] = cause;
  }
}

}  // namespace farm::experiments
