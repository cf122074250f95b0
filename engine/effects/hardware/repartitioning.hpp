#pragma once

#include <vector>

#include "engine/kernel/effect.hpp"

namespace farm {

/// Follows the MIG instances of a cluster that has some. Where they are made on demand, an instance outlasts its job
/// until another needs its slices, and a job whose instance does not stand ready waits for it on its GPU.
class Repartitioning final : public Effect {
 public:
  static bool is_needed(const Cluster& cluster);
  static std::vector<const Quantity*> metrics();

  explicit Repartitioning(const RunState& state);

  SimTime prepare(const Running& running) override;
  void on_start(const Running& running) override { surplus_ += surplus_of(running); }
  void on_stop(const Running& running, StopReason /*reason*/) override { surplus_ -= surplus_of(running); }
  void on_window_open(const RunState& /*state*/, SimTime /*end*/) override { is_open_ = true; }
  void on_window_close(const RunState& /*state*/) override { is_open_ = false; }
  void on_advance(const RunState& state, SimTime until) override;
  void report(const RunState& state, RunOutput& output) override;

 private:
  struct Instance {
    Slices slices;
    int share;

    bool operator==(const Instance&) const = default;
  };

  /// Says whether the device had to change.
  bool arrange(DeviceId device, const Piece& piece);
  Milli surplus_of(const Running& running) const;

  const RunState& state_;
  std::vector<std::vector<Instance>> standing_;  ///< By device; none on a whole GPU.
  std::int64_t changes_ = 0;
  double lost_gpu_seconds_ = 0;
  Milli surplus_ = 0;  ///< Held beyond what the running jobs asked for.
  bool is_open_ = false;
  double surplus_seconds_ = 0;
  double open_seconds_ = 0;
};

}  // namespace farm
