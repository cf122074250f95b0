#include "engine/effects/power/energy_bound.hpp"

#include <algorithm>
#include <span>

namespace farm {
namespace {

WattsLadder cpu_ladder(const Cluster& cluster, const Power& power) {
  std::vector<WattsLadder::Rung> rungs;
  for (NodeId node = 0; node < cluster.node_count(); ++node) {
    const auto cpus = static_cast<double>(std::max<Milli>(power.settings().cpu.cpus_of(cluster.type_of(node)), 1));
    rungs.push_back({power.actual().cpu_spans[node] / cpus, cpus});
  }
  return WattsLadder(std::move(rungs));
}

}  // namespace

WattsLadder gpu_ladder(const Chips& chips) {
  std::vector<WattsLadder::Rung> rungs;
  rungs.reserve(chips.gpu_spans.size());
  for (const double span : chips.gpu_spans) rungs.push_back({span, 1});
  return WattsLadder(std::move(rungs));
}

EnergyBound::EnergyBound(const RunState& state, const Power& power)
    : cluster_(state.cluster),
      power_(power),
      gpus_(gpu_ladder(power.actual())),
      cpus_(cpu_ladder(state.cluster, power)),
      held_(power.profiles()),
      asked_cpus_(cluster_.node_count()) {}

void EnergyBound::change(const Running& running, int sign) {
  for (const Piece& piece : running.allocation) {
    held_.add(power_.profile_id(running.job), sign * piece.gpus());
    const double load = sign * power_.cpu_load(running, piece);
    const auto cpus = static_cast<double>(power_.settings().cpu.cpus_of(cluster_.type_of(piece.node)));
    for (double& asked : std::span(asked_cpus_).subspan(piece.node, piece.nodes)) {
      cpu_load_ += std::min(asked + load, cpus) - std::min(asked, cpus);
      asked += load;
    }
  }
}

void EnergyBound::on_advance(const RunState& state, SimTime until) {
  if (!is_measuring_) return;
  double watts = power_.actual().idle_watts + cpus_.watts_up_to(cpu_load_);
  held_.for_each([&](double gpus, double drop) { watts += drop * gpus_.watts_up_to(gpus); });
  joules_ += watts * to_seconds(until - state.now);
}

}  // namespace farm
