#pragma once

#include <vector>

#include "engine/effects/effect.hpp"
#include "engine/effects/hardware_settings.hpp"
#include "engine/simulation/run_state.hpp"

namespace farm {

/// Holds each job whose estimate would run into a downtime of the whole cluster, as a maintenance reservation does in
/// Slurm. A job that is too long for the gaps between repeated downtimes is not held, since it could never start.
class Draining final : public Effect, private Gate {
 public:
  static bool is_needed(const FailureSettings& settings);

  explicit Draining(const RunState& state);

  const Gate* gate() const override { return this; }

 private:
  bool needs_node_names() const override { return false; }
  void start(World& world) override;
  void on_timer(World& world, std::int64_t tag) override;
  void find_next();

  std::string_view name() const override { return "drain"; }
  Passage check(JobId job) const override {
    const bool may_start = state_.now + state_.time_needed(job) <= next_start_ || fits_no_gap(job);
    return may_start ? Passage::open : Passage::closed_to_longer;
  }
  int partition(JobId job) const override { return int{fits_no_gap(job)}; }
  bool fits_no_gap(JobId job) const { return state_.time_needed(job) > sure_gap_ - state_.round; }

  const RunState& state_;
  std::vector<Outage> windows_;  ///< Once the run has begun, each start is the next one, on the run's clock.
  SimTime next_start_ = never;
  SimTime sure_gap_ = never;  ///< A gap at least this long comes again and again, with all nodes up.
};

}  // namespace farm
