#pragma once

#include <vector>

#include "engine/effects/power/power.hpp"

namespace farm {

/// The watts that running jobs draw above idle on some chips, and each job's part of the energy.
///
/// Where a chip's draw is not the sum of its jobs' own, they split it by their loads. A range of whole nodes costs
/// O(1), unless jobs without GPUs may share their CPUs.
class PowerLedger {
 public:
  /// All three outlive this.
  PowerLedger(const RunState& state, const Power& power, const Chips& chips);

  void add(const Running& running);
  /// Returns `joules_of` the job.
  double remove(const Running& running);

  double active_watts() const { return watts_; }
  /// What the job has drawn since it last started.
  double joules_of(const Running& running) const;

 private:
  /// A chip whose draw is split.
  struct Shared {
    double load = 0;
    double watts = 0;
    double joules_per_load = 0;  ///< From the run's start until `since`.
    SimTime since{};
    int users = 0;

    double reading(SimTime now) const {
      return load > 0 ? joules_per_load + watts / load * to_seconds(now - since) : joules_per_load;
    }
  };

  /// A job's load on one. The chips are the nodes' CPUs, and then the devices.
  struct Stake {
    int chip;
    double load;
    double first_reading;
  };

  struct Attempt {
    double own_watts = 0;
    std::vector<Stake> stakes;
  };

  double own_gpu_watts(const Piece& piece, int profile);
  /// Returns the chip's reading.
  double change(int chip, double load, int users);

  const RunState& state_;
  const Power& power_;
  const Chips& chips_;
  std::vector<double> cpu_spans_below_;               ///< By node: the sum over all earlier ones.
  std::vector<std::vector<double>> gpu_watts_below_;  ///< The same by profile, each made when first needed.
  std::vector<Shared> shared_;
  std::vector<Attempt> attempts_;  ///< By slot.
  double watts_ = 0;
  int jobs_ = 0;
};

}  // namespace farm
