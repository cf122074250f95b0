#pragma once

#include <vector>

#include "engine/effects/hardware/hardware_settings.hpp"
#include "engine/kernel/effect.hpp"

namespace farm {

/// Slows jobs that share a device. With slowdown s and k other jobs on its most crowded device, a job takes
/// 1 + k (s - 1) times as long.
class SharingSlowdown final : public Effect {
 public:
  SharingSlowdown(const RunState& state, const ByClass<double>& slowdown);

 private:
  void on_start(const Running& running) override;
  void on_stop(const Running& running, StopReason reason) override;
  void settle(World& world) override;
  double speed(const Running& running) const override;
  DeviceId device_of(const Piece& piece) const {
    return state_.cluster.first_device(piece.node) + piece.first_device();
  }

  const RunState& state_;
  const ByClass<double>& slowdown_;
  std::vector<std::vector<JobId>> sharers_;  ///< By device, each job once. Made when first needed.
  std::vector<JobId> affected_;              ///< Jobs whose neighbours have changed since the last decision.
};

}  // namespace farm
