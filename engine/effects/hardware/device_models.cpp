#include "engine/effects/hardware/device_models.hpp"

#include <algorithm>
#include <utility>

#include "engine/model/model_names.hpp"

namespace farm {

double DeviceModel::speed_for(const std::string& job_class) const {
  const auto own = class_speeds.find(job_class);
  return own == class_speeds.end() ? speed : own->second;
}

// Speeds are nominal memory bandwidths over a V100's. docs/reference/hardware.md gives the basis of each figure.
DeviceModels::DeviceModels()
    : models_{
          {"P100", Accelerator::gpu, 16'384, 25, 250, 0.81, 0},
          {"T4", Accelerator::gpu, 15'360, 10, 70, 0.36, 0},
          {"V100", Accelerator::gpu, 32'768, 41, 300, 1, 0},
          {"A10", Accelerator::gpu, 24'576, 30, 150, 0.67, 0},
          {"A100", Accelerator::gpu, 81'920, 60, 400, 2.27, 7},
          {"L40S", Accelerator::gpu, 46'068, 34, 350, 0.96, 0},
          {"H100", Accelerator::gpu, 81'559, 70, 700, 3.72, 7},
          {"H200", Accelerator::gpu, 143'771, 80, 700, 5.33, 7},
          // As Alibaba's 2023 node list names them, with the watts of Lettich et al. (CCGrid 2025).
          {"V100M16", Accelerator::gpu, 16'384, 30, 300, 1, 0},
          {"V100M32", Accelerator::gpu, 32'768, 30, 300, 1, 0},
          {"G2", Accelerator::gpu, 24'576, 30, 150, 0.67, 0},
          {"G3", Accelerator::gpu, 81'920, 50, 400, 2.27, 7},
          // A CA25 card is four devices.
          {"RBLN-CA12", Accelerator::npu, 16'077, 6, 130, 0.28, 0},
          {"RBLN-CA25", Accelerator::npu, 16'077, 11.25, 87.5, 0.28, 0},
          {"RBLN-CR13", Accelerator::npu, 143'360, 100, 600, 5.33, 0},
      } {}

void DeviceModels::add(DeviceModel model) {
  std::erase_if(models_, [&](const DeviceModel& known) { return model_key(known.name) == model_key(model.name); });
  models_.push_back(std::move(model));
}

const DeviceModel* DeviceModels::find(std::string_view name) const {
  const auto found =
      std::ranges::find_if(models_, [&](const DeviceModel& model) { return model_key(model.name) == model_key(name); });
  return found == models_.end() ? nullptr : &*found;
}

std::vector<std::string> DeviceModels::names() const {
  std::vector<std::string> names;
  names.reserve(models_.size());
  for (const DeviceModel& model : models_) names.push_back(model.name);
  return names;
}

}  // namespace farm
