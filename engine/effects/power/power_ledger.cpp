#include "engine/effects/power/power_ledger.hpp"

#include <numeric>

namespace farm {

PowerLedger::PowerLedger(const RunState& state, const Power& power, const Chips& chips)
    : state_(state),
      power_(power),
      chips_(chips),
      cpu_spans_below_(chips.cpu_spans.size() + 1),
      gpu_watts_below_(power.profiles().size()),
      shared_(chips.cpu_spans.size() + (power.settings().draw == Draw::full ? chips.gpu_spans.size() : 0)) {
  std::partial_sum(chips.cpu_spans.begin(), chips.cpu_spans.end(), cpu_spans_below_.begin() + 1);
}

void PowerLedger::add(const Running& running) {
  const Cluster& cluster = state_.cluster;
  const int profile = power_.profile_id(running.job);
  if (running.slot >= std::ssize(attempts_)) attempts_.resize(2 * running.slot + 1);
  Attempt& attempt = attempts_[running.slot];
  attempt.own_watts = 0;
  attempt.stakes.clear();
  const auto join = [&](int chip, double load) { attempt.stakes.push_back({chip, load, change(chip, load, 1)}); };
  for (const Piece& piece : running.allocation) {
    if (piece.is_share() && power_.settings().draw == Draw::full) {
      join(cluster.node_count() + cluster.first_device(piece.node) + piece.first_device(), piece.share);
    } else {
      attempt.own_watts += own_gpu_watts(piece, profile);
    }
    const TypeId type = cluster.type_id(piece.node);
    const double load = power_.cpu_load(running, piece);
    const NodeId end = piece.node + piece.nodes;
    if (piece.whole && state_.space.idle_means_empty()) {
      attempt.own_watts += power_.cpu_level(type, load) * (cpu_spans_below_[end] - cpu_spans_below_[piece.node]);
    } else if (load > 0) {
      for (NodeId node = piece.node; node < end; ++node) join(node, load);
    }
  }
  watts_ += attempt.own_watts;
  ++jobs_;
}

double PowerLedger::remove(const Running& running) {
  const double joules = joules_of(running);
  const Attempt& attempt = attempts_[running.slot];
  for (const Stake& stake : attempt.stakes) change(stake.chip, -stake.load, -1);
  watts_ = --jobs_ == 0 ? 0 : watts_ - attempt.own_watts;  // No rounding error outlasts the jobs.
  return joules;
}

double PowerLedger::joules_of(const Running& running) const {
  const Attempt& attempt = attempts_[running.slot];
  double joules = attempt.own_watts * to_seconds(state_.now - running.start);
  for (const Stake& stake : attempt.stakes) {
    joules += stake.load * (shared_[stake.chip].reading(state_.now) - stake.first_reading);
  }
  return joules;
}

double PowerLedger::own_gpu_watts(const Piece& piece, int profile) {
  const Cluster& cluster = state_.cluster;
  const auto sum_over = [&](const Piece& devices) {
    double watts = 0;
    devices.for_each_device([&](NodeId node, int device) {
      watts += chips_.gpu_watts(cluster.first_device(node) + device, power_.profiles()[profile]);
    });
    return watts;
  };
  if (!piece.whole) return sum_over(piece) * to_gpus(piece.share);
  std::vector<double>& below = gpu_watts_below_[profile];
  if (below.empty()) {
    below.resize(cluster.node_count() + 1);
    for (NodeId node = 0; node < cluster.node_count(); ++node) {
      const auto gpus = static_cast<std::int16_t>(cluster.type_of(node).gpus);
      below[node + 1] = below[node] + sum_over({.node = node, .device_count = gpus, .whole = true});
    }
  }
  return below[piece.node + piece.nodes] - below[piece.node];
}

double PowerLedger::change(int chip, double load, int users) {
  Shared& shared = shared_[chip];
  shared.joules_per_load = shared.reading(state_.now);
  shared.since = state_.now;
  shared.users += users;
  watts_ -= shared.watts;
  const DeviceId device = chip - state_.cluster.node_count();
  if (shared.users == 0) {
    shared.load = shared.watts = 0;
  } else {
    shared.load += load;
    shared.watts = device >= 0 ? chips_.gpu_watts(device, power_.profiles().front())
                               : chips_.cpu_spans[chip] * power_.cpu_level(state_.cluster.type_id(chip), shared.load);
  }
  watts_ += shared.watts;
  return shared.joules_per_load;
}

}  // namespace farm
