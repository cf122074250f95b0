#pragma once

#include <cstdint>
#include <vector>

#include "engine/model/run_output.hpp"
#include "engine/model/units.hpp"

namespace farm::grid {

/// What a run on a desktop grid has gained and cost. Times and work are in seconds.
struct Totals {
  double throughput = 0;
  double host_time = 0;  ///< The run's length, times its hosts.
  double kept_work = 0;
  double lost_work = 0;
  std::int64_t interruptions = 0;
  std::int64_t delayed_returns = 0;
  double owner_delay = 0;
  double longest_delay = 0;
  double shared_drawing = 0;  ///< Time that owners drew beside a guest.
  double frames = 0;          ///< Drawn in that time.
  double under_floor = 0;
  double monitoring = 0;
  double transfers = 0;
  std::int64_t owner_changes = 0;

  void report(RunOutput& output) const;
  static std::vector<const Quantity*> metrics();
};

}  // namespace farm::grid
