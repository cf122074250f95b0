#pragma once

#include <memory>
#include <vector>

#include "engine/simulation/observer.hpp"

namespace farm {

/// What measures a run, whatever its policy and effects.
class Meters {
 public:
  Meters(const RunState& state, bool record_jobs);

  /// Those that must hear the run, beside the simulation's own UsageMeter.
  std::vector<Observer*> observers() const;
  /// Puts what follows from the jobs' outcomes ahead of the rest of a finished run's output.
  void report_jobs(const RunState& state, RunOutput& output) const;

 private:
  std::vector<std::unique_ptr<Observer>> observers_;
  bool record_jobs_;
};

}  // namespace farm
