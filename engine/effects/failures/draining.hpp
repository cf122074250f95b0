#pragma once

#include <vector>

#include "engine/effects/failures/failure_settings.hpp"
#include "engine/kernel/effect.hpp"
#include "engine/kernel/run_state.hpp"

namespace farm {

/// Holds each job whose estimate would run into a downtime of the whole cluster, as a maintenance reservation does in
/// Slurm. A job that is too long for the gaps between repeated downtimes is not held, since it could never start.
class Draining final : public Effect, private Limit {
 public:
  static bool is_needed(const FailureSettings& settings);

  Draining(const RunState& state, const FailureSettings& settings);

  const Limit* start_limit() const override { return this; }

 private:
  void start(World& world) override;
  void on_timer(World& world, std::int64_t tag) override;
  void find_next();

  std::string_view name() const override { return "drain"; }
  LimitVerdict check(JobId job) const override {
    const bool may_start = state_.now + state_.time_needed(job) <= next_start_ || fits_no_gap(job);
    return may_start ? LimitVerdict::allows : LimitVerdict::holds_longer;
  }
  int limit_key(JobId job) const override { return int{fits_no_gap(job)}; }
  bool fits_no_gap(JobId job) const { return state_.time_needed(job) > sure_gap_ - state_.round; }

  const RunState& state_;
  std::vector<Outage> windows_;  ///< Once the run has begun, each start is the next one, on the run's clock.
  SimTime next_start_ = never;
  SimTime sure_gap_ = never;  ///< A gap at least this long comes again and again, with all nodes up.
};

}  // namespace farm
