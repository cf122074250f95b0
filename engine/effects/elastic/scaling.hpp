#pragma once

#include <utility>
#include <vector>

#include "engine/effects/elastic/speed_table.hpp"
#include "engine/effects/hardware/hardware_settings.hpp"
#include "engine/kernel/effect.hpp"

namespace farm {

/// Published by an effect that sets jobs' speeds and restart costs itself. `Scaling` then gives its answers.
class SpeedModel {
 public:
  virtual ~SpeedModel() = default;

  virtual double speed(JobId job, TypeId type, int gpus, int nodes) const = 0;
  virtual SimTime restart_cost(JobId job) const = 0;
  /// The fewest and the most GPUs on which it can run the job. The size that the job asks for lies between them.
  virtual std::pair<int, int> sizes(JobId job) const = 0;
};

/// What a policy can look up about a job on other GPUs than it asks for. Every scenario's run publishes one.
class Scaling {
 public:
  /// Both outlive this.
  Scaling(const RunState& state, const HardwareSettings& hardware);
  void defer_to(const SpeedModel* model) { model_ = model; }

  /// The work that the job does in a second: 1 as its run time was measured, and 0 where it cannot run.
  double speed(JobId id, TypeId type, int gpus, int nodes) const;
  /// The same on the fewest nodes.
  double speed(JobId job, TypeId type, int gpus) const { return speed(job, type, gpus, fewest_nodes(type, gpus)); }
  /// In whole GPUs, where a share counts as one. The two are equal for a rigid job.
  int least_gpus(JobId job) const;
  int most_gpus(JobId job) const;
  /// How long a job that is resized, moved or suspended holds its next GPUs before it works again.
  SimTime restart_cost(JobId job) const {
    return model_ != nullptr ? model_->restart_cost(job) : hardware_.resize_cost;
  }

  Work work_done(JobId job) const { return state_.work_done(job); }
  /// By the job's estimate; always positive.
  Work work_left(JobId job) const;

 private:
  /// The rows of `hardware.speeds` for one class.
  struct Rows {
    const ClassSpeeds* speeds = nullptr;
    std::vector<const SpeedCurve*> by_type;
  };

  int fewest_nodes(TypeId type, int gpus) const;
  /// By the catalogue, over the model that the job's run time was measured on.
  double model_ratio(TypeId type, const Job& job) const;
  double node_ratio(const Shape& shape, int nodes) const;

  const RunState& state_;
  const HardwareSettings& hardware_;
  const SpeedModel* model_ = nullptr;
  std::vector<const DeviceModel*> of_type_;
  std::vector<const DeviceModel*> of_source_;
  std::vector<Rows> rows_;         ///< By class; empty without a table.
  std::vector<double> reference_;  ///< By job: the table's speed at which its run time holds.
};

/// Runs each job at the speed that `Scaling` gives for its size, on the slowest of its devices.
class JobSpeeds final : public Effect {
 public:
  JobSpeeds(const RunState& state, const Scaling& scaling) : state_(state), scaling_(scaling) {}

 private:
  double speed(const Running& running) const override;
  std::string_view stall_cause() const override;

  const RunState& state_;
  const Scaling& scaling_;
};

}  // namespace farm
