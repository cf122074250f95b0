#pragma once

#include "engine/effects/failures/failure_settings.hpp"
#include "engine/kernel/effect.hpp"

namespace farm {

/// Makes training jobs save their work at intervals. Without a fixed one, a job with a mean time M between faults and a
/// cost C of saving takes sqrt(2 C M) (Young, CACM 1974).
class PeriodicCheckpoints final : public Effect {
 public:
  PeriodicCheckpoints(const RunState& state, const CheckpointSettings& settings,
                      const std::optional<FailureSettings>& failures);

 private:
  std::optional<Checkpoints> checkpoints(const Running& running) const override;
  double faults_per_second(const Allocation& allocation) const;

  const RunState& state_;
  const CheckpointSettings& settings_;
  double node_rate_ = 0;
  double device_rate_ = 0;
};

}  // namespace farm
