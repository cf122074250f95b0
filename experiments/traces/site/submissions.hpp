#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "engine/workload/inputs/trace.hpp"
#include "experiments/traces/table/job_format.hpp"

namespace farm::experiments::traces {

/// Turns what Slurm's jobs were submitted with into a trace's terms and dependencies.
class Submissions {
 public:
  void add(const JobRecord& record, std::int32_t row);
  bool is_empty() const { return ids_.size() == 0; }
  /// Moves each job's arrival back to its entry in `submits`, which is by row. The time until it became eligible turns
  /// into a hold, unless a dependency or a throttle that the run can follow explains it. Jobs must be in row order.
  void settle(Trace& trace, const std::vector<SimTime>& submits) const;

 private:
  struct Row {
    std::string dependency, reservation;
    std::int32_t throttle = 0;
    bool has_own_hold = false;
  };
  class Finder;

  std::map<std::int32_t, Row> rows_;  ///< Only those that have any.
  TextColumn ids_, raw_ids_, names_;
};

}  // namespace farm::experiments::traces
