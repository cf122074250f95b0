#pragma once

#include <array>
#include <optional>
#include <span>
#include <utility>

#include "engine/kernel/observer.hpp"
#include "engine/kernel/run_state.hpp"
#include "engine/metrics/fragmentation/basis.hpp"
#include "engine/metrics/fragmentation/occupancy.hpp"
#include "engine/metrics/usage/time_slices.hpp"

namespace farm {

/// The time averages of a timed run: utilisation, queue length and fragmentation, with their series and histograms.
class UsageMeter : public Observer {
 public:
  UsageMeter(const RunState& state, const FragmentationBasis& basis);

  static std::vector<const Quantity*> metrics();

  [[gnu::flatten]] void on_start(const Running& running) override { change(running.allocation, 1); }
  [[gnu::flatten]] void on_stop(const Running& running, StopReason reason) override {
    change(running.allocation, -1);
    jobs_finished_ += static_cast<int>(is_open_ && reason == StopReason::finished);
  }
  void on_withdraw(const Piece& piece) override { change_free(piece, 1); }
  void on_restore(const Piece& piece) override { change_free(piece, -1); }
  void on_advance(const RunState& state, SimTime until) override;
  void on_window_open(const RunState& state, SimTime end) override;
  void on_window_close(const RunState& /*state*/) override { is_open_ = false; }
  void report(const RunState& state, RunOutput& output) override;

 private:
  enum Function : std::uint8_t {
    allocated,
    gpu_memory,
    queue_length,
    fragmentation,
    stranded,
    blocked,
    idle,
    function_count
  };

  struct Idle {
    IdleLedger ledger;
    TimeSlices<idle_cause_count> slices;
  };

  void count_last_span() { time_by_fragmentation_[last_bin_] += std::exchange(last_span_, {}); }
  /// Says whether the piece is of the devices that are measured.
  bool change_free(const Piece& piece, int sign);
  void change(std::span<const Piece> pieces, int sign);
  /// Of the devices that are measured, on a cluster that has others too.
  static Milli least_gpus_waiting(const RunState& state);
  void advance_idle(SimTime until);
  void report_series(double capacity, RunOutput& output) const;
  void report_idle(double capacity, RunOutput& output) const;

  Occupancy occupancy_;
  TimeSlices<function_count> slices_;
  std::optional<Idle> idle_;  ///< Left out if capacity can be stranded for one cause only.
  bool is_open_ = false;
  SimTime clock_{};  ///< How long the window has been open.
  Milli gpus_held_ = 0;
  MiB gpu_memory_held_ = 0;
  std::int64_t jobs_finished_ = 0;
  std::array<SimTime, fragmentation_bins> time_by_fragmentation_{};
  int last_bin_ = 0;
  SimTime last_span_{};
};

inline bool UsageMeter::change_free(const Piece& piece, int sign) {
  if (!occupancy_.measures(piece.node)) return false;
  occupancy_.change(piece, sign, clock_);
  if (idle_) idle_->ledger.change(piece, sign);
  return true;
}

inline void UsageMeter::change(std::span<const Piece> pieces, int sign) {
  for (const Piece& piece : pieces) {
    const std::int64_t devices = std::int64_t{sign} * piece.nodes * piece.device_count;
    if (!change_free(piece, sign)) continue;
    gpus_held_ += devices * piece.share;
    gpu_memory_held_ += devices * piece.gpu_memory;
  }
}

[[gnu::flatten]] inline void UsageMeter::on_advance(const RunState& state, SimTime until) {
  if (!is_open_) return;
  if (idle_) advance_idle(until);
  const Milli least = state.cluster.has_one_class() ? state.queue.least_gpus() : least_gpus_waiting(state);
  const Milli free = occupancy_.free();
  const double broken = occupancy_.fragmentation();
  slices_.add(until, {static_cast<double>(gpus_held_), static_cast<double>(gpu_memory_held_),
                      static_cast<double>(state.queue.size()), broken, occupancy_.stranded(),
                      static_cast<double>(free * static_cast<int>(least <= free)), static_cast<double>(free)});
  // Each span is counted one call late, so that nothing waits for the division that finds its bin.
  count_last_span();
  last_bin_ = fragmentation_bin(broken);
  last_span_ = until - state.now;
  clock_ += until - state.now;
}

}  // namespace farm
