#include "engine/effects/failures/down_devices.hpp"

#include <algorithm>

namespace farm {
namespace {

bool piece_holds_device(const Piece& piece, int device) {
  if (device == whole_node || piece.whole) return true;
  return piece.bank == device / devices_per_bank && ((piece.devices >> (device % devices_per_bank)) & 1) != 0;
}

Piece piece_to_withdraw(NodeId node, const NodeType& type, int device) {
  Piece piece{.node = node, .gpu_memory = Demand{.share = one_gpu}.memory_on(type), .share = one_gpu};
  if (device == whole_node) {
    piece.cpus = type.cpus;
    piece.memory = type.memory;
    piece.device_count = static_cast<std::int16_t>(type.gpus);
    piece.whole = type.gpus > 0;
  } else {
    piece.devices = std::uint64_t{1} << (device % devices_per_bank);
    piece.bank = static_cast<std::int16_t>(device / devices_per_bank);
    piece.device_count = 1;
  }
  return piece;
}

}  // namespace

// Faults are far rarer than starts, so a scan here costs less than an index of jobs by node would.
std::vector<JobId> jobs_on(const RunState& state, std::span<const NodeId> nodes, int device) {
  const auto is_hit = [&](const Piece& piece) {
    const auto node = std::lower_bound(nodes.begin(), nodes.end(), piece.node);
    return node != nodes.end() && *node < piece.node + piece.nodes && piece_holds_device(piece, device);
  };
  std::vector<JobId> jobs;
  for (const Running& running : state.slots) {
    if (running.job != no_job && std::ranges::any_of(running.allocation, is_hit)) jobs.push_back(running.job);
  }
  std::sort(jobs.begin(), jobs.end());
  return jobs;
}

void DownDevices::take_down(World& world, NodeId node, int device) {
  if (device != whole_node) {
    if (++device_causes_[{node, device}] == 1 && node_causes_[node] == 0) set_withdrawn(world, node, device, true);
  } else if (++node_causes_[node] == 1) {
    set_failed_devices_withdrawn(world, node, false);
    set_withdrawn(world, node, whole_node, true);
  }
}

void DownDevices::bring_up(World& world, NodeId node, int device) {
  if (device != whole_node) {
    if (--device_causes_[{node, device}] > 0) return;
    device_causes_.erase({node, device});
    if (node_causes_[node] == 0) set_withdrawn(world, node, device, false);
  } else if (--node_causes_[node] == 0) {
    set_withdrawn(world, node, whole_node, false);
    set_failed_devices_withdrawn(world, node, true);
  }
}

void DownDevices::set_withdrawn(World& world, NodeId node, int device, bool withdrawn) {
  const Piece piece = piece_to_withdraw(node, cluster_.type_of(node), device);
  count_ += withdrawn ? piece.device_count : -piece.device_count;
  withdrawn ? world.withdraw(piece) : world.restore(piece);
}

void DownDevices::set_failed_devices_withdrawn(World& world, NodeId node, bool withdrawn) {
  const auto end = device_causes_.lower_bound({node + 1, 0});
  for (auto failed = device_causes_.lower_bound({node, 0}); failed != end; ++failed) {
    set_withdrawn(world, node, failed->first.second, withdrawn);
  }
}

}  // namespace farm
