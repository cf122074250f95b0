#pragma once

#include <vector>

#include "engine/kernel/observer.hpp"

namespace farm {

/// Keeps a row for every job of a run, measured or not.
class JobRecords final : public Observer {
 public:
  void on_begin(const RunState& state) override;
  void on_start(const Running& running) override { last_allocations_[running.job] = running.allocation; }
  void report(const RunState& state, RunOutput& output) override;

 private:
  std::vector<Allocation> last_allocations_;  ///< By job; empty for one that never started.
};

}  // namespace farm
