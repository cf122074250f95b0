#pragma once

#include <cstdint>
#include <vector>

#include "engine/model/run_output.hpp"
#include "engine/model/units.hpp"

namespace farm {

/// The running jobs that a policy has moved, over a whole run.
class MoveTotals {
 public:
  static std::vector<const Quantity*> metrics() { return {&moves, &lost_time}; }

  void add(Milli gpus, SimTime pause) {
    ++count_;
    gpu_hours_ += to_gpus(gpus) * to_seconds(pause) / 3600;
  }
  void report(RunOutput& output) const {
    output.add(moves, static_cast<double>(count_));
    output.add(lost_time, gpu_hours_);
  }

 private:
  static constexpr Quantity moves{"moves", "moves", Better::lower,
                                  "Times that a running job was moved to make room, warm-up included"};
  static constexpr Quantity lost_time{"move_lost_time", "GPU-hours", Better::lower,
                                      "GPU time that moved jobs held without working"};

  std::int64_t count_ = 0;
  double gpu_hours_ = 0;
};

}  // namespace farm
