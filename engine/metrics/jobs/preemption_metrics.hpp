#pragma once

#include <cstdint>
#include <vector>

#include "engine/model/run_output.hpp"
#include "engine/model/units.hpp"

namespace farm {

/// What a policy's stops have cost the measured jobs of a run.
struct PreemptionTotals {
  std::int64_t count = 0;
  double overhead = 0;  ///< GPU-seconds charged for saving and restarting.
  double lost = 0;      ///< GPU-seconds of work that must be done again.

  void add(Milli gpus, SimTime restart, Work lost_work) {
    ++count;
    overhead += to_gpus(gpus) * to_seconds(restart);
    lost += to_gpus(gpus) * to_seconds(lost_work);
  }
  void report(RunOutput& output) const;
  static std::vector<const Quantity*> metrics();
};

}  // namespace farm
