#pragma once

#include <vector>

#include "engine/effects/hardware/device_models.hpp"
#include "engine/effects/hardware/hardware_settings.hpp"
#include "engine/kernel/effect.hpp"

namespace farm {

/// Runs each job at the speed of its slowest device, relative to the model that its run time was measured on. A job
/// for another class of device than that model runs as measured.
class ModelSpeeds final : public Effect {
 public:
  ModelSpeeds(const RunState& state, const HardwareSettings& hardware);

  double speed_on(TypeId type, const Job& job) const;

 private:
  double speed(const Running& running) const override;

  const RunState& state_;
  const Names& classes_;
  std::vector<const DeviceModel*> of_type_;
  std::vector<const DeviceModel*> of_source_;
};

}  // namespace farm
