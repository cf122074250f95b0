#include "engine/effects/hardware/repartitioning.hpp"

#include <algorithm>

namespace farm {
namespace repartitioning {

constexpr Quantity changes{"mig_changes", "changes", Better::lower,
                           "Times that a GPU's MIG layout was changed for a measured job"};
constexpr Quantity lost_time{"mig_lost_time", "GPU-hours", Better::lower,
                             "GPU time that measured jobs held while MIG layouts were changed"};
constexpr Quantity rounding{
    "mig_rounding", "share", Better::lower,
    "Share of GPU capacity that jobs hold beyond their requests, as instances come in few sizes"};

}  // namespace repartitioning

bool Repartitioning::is_needed(const Cluster& cluster) {
  return std::ranges::any_of(cluster.types(), [](const NodeType& type) { return type.mig.has_value(); });
}

std::vector<const Quantity*> Repartitioning::metrics() {
  return {&repartitioning::changes, &repartitioning::lost_time, &repartitioning::rounding};
}

Repartitioning::Repartitioning(const RunState& state) : state_(state), standing_(state.cluster.device_count()) {}

SimTime Repartitioning::prepare(const Running& running) {
  SimTime pause{};
  int changes = 0;
  for (const Piece& piece : running.allocation) {
    const std::optional<Mig>& mig = state_.cluster.type_of(piece.node).mig;
    if (!mig || mig->fixed) continue;
    piece.for_each_device([&](NodeId node, int device) {
      if (!arrange(state_.cluster.first_device(node) + device, piece)) return;
      ++changes;
      pause = std::max(pause, mig->change_time);
    });
  }
  if (state_.find<FillMode>() != nullptr) pause = {};
  if (state_.job(running.job).measured) {
    changes_ += changes;
    lost_gpu_seconds_ += to_gpus(running.gpus + surplus_of(running)) * to_seconds(pause);
  }
  return pause;
}

bool Repartitioning::arrange(DeviceId device, const Piece& piece) {
  std::vector<Instance>& standing = standing_[device];
  if (piece.slices == 0) return std::erase_if(standing, [](const Instance&) { return true; }) > 0;
  const Instance wanted{piece.slices, piece.share};
  if (std::ranges::find(standing, wanted) != standing.end()) return false;
  std::erase_if(standing, [&](const Instance& other) { return (other.slices & wanted.slices) != 0; });
  standing.push_back(wanted);
  return true;
}

Milli Repartitioning::surplus_of(const Running& running) const {
  Milli held = 0;
  for (const Piece& piece : running.allocation) held += piece.gpus();
  return held - running.gpus;
}

void Repartitioning::on_advance(const RunState& state, SimTime until) {
  if (!is_open_) return;
  open_seconds_ += to_seconds(until - state.now);
  surplus_seconds_ += static_cast<double>(surplus_) * to_seconds(until - state.now);
}

void Repartitioning::report(const RunState& state, RunOutput& output) {
  const bool is_fill = state.find<FillMode>() != nullptr;
  const double surplus = is_fill ? static_cast<double>(surplus_) : surplus_seconds_ / open_seconds_;
  output.add(repartitioning::changes, static_cast<double>(changes_));
  output.add(repartitioning::lost_time, lost_gpu_seconds_ / 3600);
  output.add(repartitioning::rounding, surplus / static_cast<double>(state.cluster.capacity(main_class)));
}

}  // namespace farm
