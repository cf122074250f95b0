#pragma once

#include "engine/kernel/effect.hpp"

// Metrics that only some hardware settings call for. They alter nothing.
namespace farm {

/// How much of the GPU time that jobs hold becomes work.
class GoodputMeter final : public Effect {
 public:
  static constexpr Quantity goodput{
      "goodput",
      "ratio",
      Better::higher,
      "Work that measured jobs did and kept, as GPU time at full speed, over the GPU time that they held",
      {.margin = 0.005, .topic = Topic::failures}};

  explicit GoodputMeter(const RunState& state) : state_(state) {}

 private:
  void on_stop(const Running& running, StopReason reason) override;
  void report(const RunState& state, RunOutput& output) override;

  const RunState& state_;
  double work_ = 0;
  double held_ = 0;
};

/// How many inference jobs wait no longer than their target.
class WaitTargetMeter final : public Effect {
 public:
  static constexpr Quantity met{
      "wait_target_met",
      "share",
      Better::higher,
      "Share of measured inference jobs with a wait target that met it; a rejected job misses",
      {.with_less_load = Tendency::rises}};

  /// `targets` is by source.
  WaitTargetMeter(const RunState& /*state*/, const std::vector<std::optional<SimTime>>& targets) : targets_(targets) {}

 private:
  void report(const RunState& state, RunOutput& output) override;

  const std::vector<std::optional<SimTime>>& targets_;
};

/// The load and utilisation of a cluster's NPUs.
class NpuMeter final : public Effect {
 public:
  static constexpr Quantity utilization{"npu_utilization",
                                        "share",
                                        Better::higher,
                                        "Share of NPU capacity that jobs hold",
                                        {.with_less_load = Tendency::falls}};
  static constexpr Quantity offered_load{"npu_offered_load", "share", Better::neither,
                                         "Mean NPU demand in the window if no job waited, over NPU capacity"};

  explicit NpuMeter(const RunState& state) : state_(state) {}

 private:
  void on_start(const Running& running) override { held_ += npus_of(state_.shape_of(running)); }
  void on_stop(const Running& running, StopReason /*reason*/) override { held_ -= npus_of(state_.shape_of(running)); }
  void on_window_open(const RunState& state, SimTime /*end*/) override { from_ = state.now; }
  void on_window_close(const RunState& state) override { to_ = state.now; }
  void on_advance(const RunState& state, SimTime until) override;
  void report(const RunState& state, RunOutput& output) override;
  static Milli npus_of(const Shape& shape);

  const RunState& state_;
  Milli held_ = 0;
  double held_time_ = 0;  ///< Thousandth-seconds in the window.
  SimTime from_ = never;
  SimTime to_ = never;
};

}  // namespace farm
