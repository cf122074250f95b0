#pragma once

#include <string_view>
#include <vector>

#include "policies/api/parts.hpp"

namespace farm::policies {

/// One of Slurm's periodic timers. It ticks at the multiples of its period, or with `timer_phase: random` at an offset
/// from those that each replication draws.
class SlurmTimer {
 public:
  SlurmTimer(const View& view, const Options& options, std::string_view purpose, SimTime period)
      : period_(period),
        phase_(options.word("timer_phase") == "random" ? view.stream(purpose).below(period.count()) : 0) {}

  /// The last tick at or before that time.
  SimTime floor(SimTime time) const {
    const SimTime since = (time - phase_) % period_;
    return time - (since < SimTime{} ? since + period_ : since);
  }
  SimTime after(SimTime time) const { return floor(time) + period_; }

  static Option option() {
    return {.name = "timer_phase",
            .preset = std::string("fixed"),
            .meaning = "With random, each replication draws when Slurm's periodic timers tick",
            .words = {"fixed", "random"}};
  }

 private:
  SimTime period_;
  SimTime phase_;
};

}  // namespace farm::policies
