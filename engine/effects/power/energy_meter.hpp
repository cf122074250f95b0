#pragma once

#include <vector>

#include "engine/effects/power/power_ledger.hpp"
#include "engine/metrics/usage/time_slices.hpp"

namespace farm {

/// The cluster's power over the window, and the energy of each job. In a fill it only keeps `watts` up to date.
class EnergyMeter final : public Effect {
 public:
  /// Placement moves energy by a percent or so, and that is worth having.
  static constexpr MetricTraits traits{.margin = 0.001, .topic = Topic::energy};
  static constexpr Quantity power{"power", "W", Better::lower, "What all CPUs and GPUs draw", {.topic = Topic::energy}};
  static constexpr Quantity power_mean{"power_mean", "W", Better::lower,
                                       "Mean draw of all CPUs and GPUs; in a fill, over the arrivals", traits};
  static constexpr Quantity power_peak{
      "power_peak", "W", Better::lower, "Highest draw of all CPUs and GPUs", {.topic = Topic::energy}};

  EnergyMeter(const RunState& state, const Power& power_effect);

  static std::vector<const Quantity*> metrics();

  double watts() const { return idle_watts_ + ledger_.active_watts(); }

 private:
  /// All since the run began.
  struct Totals {
    std::vector<double> joules;  ///< By job.
    double work = 0;             ///< GPU-seconds at full speed.
    std::int64_t jobs_finished = 0;
  };

  void on_start(const Running& running) override;
  void on_stop(const Running& running, StopReason reason) override;
  void on_window_open(const RunState& state, SimTime end) override;
  void on_window_close(const RunState& state) override;
  void on_advance(const RunState& state, SimTime until) override;
  void report(const RunState& state, RunOutput& output) override;

  double work_in(const Running& running, Work done) const;
  Work done_by_now(const Running& running) const;
  Totals totals_now() const;

  const RunState& state_;
  const PowerSettings& settings_;
  double idle_watts_;
  PowerLedger ledger_;
  Totals of_past_attempts_;
  Totals at_open_;
  Totals at_close_;
  TimeSlices<1> slices_;
  double peak_ = 0;
  bool is_open_ = false;
};

}  // namespace farm
