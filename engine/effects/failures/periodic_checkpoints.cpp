#include "engine/effects/failures/periodic_checkpoints.hpp"

#include <algorithm>
#include <cmath>

#include "engine/workload/distributions/estimates.hpp"

namespace farm {

PeriodicCheckpoints::PeriodicCheckpoints(const RunState& state, const CheckpointSettings& settings,
                                         const std::optional<FailureSettings>& failures)
    : state_(state), settings_(settings) {
  if (!failures) return;
  node_rate_ = failures->node_rate;
  device_rate_ = failures->device_rate;
  const FaultTrace* trace = failures->trace.get();
  if (trace == nullptr || trace->span() == SimTime{}) return;
  const int nodes = trace->foreign_nodes > 0 ? trace->foreign_nodes : state.cluster.node_count();
  node_rate_ += static_cast<double>(trace->faults.size()) / nodes / to_seconds(trace->span());
}

std::optional<Checkpoints> PeriodicCheckpoints::checkpoints(const Running& running) const {
  if (state_.job(running.job).type == JobType::inference) return std::nullopt;
  if (settings_.interval) return Checkpoints{Work{*settings_.interval}, settings_.cost};
  const double rate = faults_per_second(running.allocation);
  if (rate == 0) return std::nullopt;
  constexpr double shortest = 1;  // Saves that cost nothing would have no interval.
  return Checkpoints{Work{to_span(std::max(shortest, std::sqrt(2 * to_seconds(settings_.cost) / rate)))},
                     settings_.cost};
}

double PeriodicCheckpoints::faults_per_second(const Allocation& allocation) const {
  double rate = 0;
  NodeId last = -1;
  for (const Piece& piece : allocation) {
    rate += (piece.node == last ? 0 : piece.nodes * node_rate_) + piece.nodes * piece.device_count * device_rate_;
    last = piece.node;
  }
  return rate;
}

}  // namespace farm
