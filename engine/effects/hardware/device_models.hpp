#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/model/job.hpp"

namespace farm {

/// One model of GPU or NPU. Every figure is of one device, and 0 where it is not known.
struct DeviceModel {
  std::string name;
  Accelerator accelerator = Accelerator::gpu;
  MiB memory = 0;
  double idle_watts = 0;
  double max_watts = 0;
  double speed = 0;                            ///< Only ratios matter; a V100 has 1.
  std::optional<int> mig_slices;               ///< Compute slices: 4 or 7, or 0 without MIG. Unset if not known.
  std::map<std::string, double> class_speeds;  ///< In place of `speed`, for jobs of these classes.

  double speed_for(const std::string& job_class) const;
};

/// The models that a scenario knows, by name in any case. Knowing a model changes no run: each figure is used only by
/// the setting that asks for it.
class DeviceModels {
 public:
  /// farm's own catalogue.
  DeviceModels();

  /// Replaces any model of that name.
  void add(DeviceModel model);
  /// Null if there is none.
  const DeviceModel* find(std::string_view name) const;
  const std::vector<DeviceModel>& all() const { return models_; }
  std::vector<std::string> names() const;

 private:
  std::vector<DeviceModel> models_;
};

}  // namespace farm
