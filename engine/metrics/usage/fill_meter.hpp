#pragma once

#include <array>
#include <functional>
#include <optional>
#include <vector>

#include "engine/kernel/observer.hpp"
#include "engine/metrics/fragmentation/basis.hpp"
#include "engine/metrics/fragmentation/occupancy.hpp"
#include "engine/workload/inputs/settings.hpp"

namespace farm {

/// Measures a fill after every arrival, placed or not.
///
/// Point i of a series is the mean over the arrivals that bring the requested GPUs to i percent of capacity, to the
/// nearest percent, as in Weng et al. (ATC 2023). Histograms weigh all arrivals alike.
class FillMeter final : public Observer {
 public:
  /// A further quantity to read after each arrival, and the names that it is reported under.
  struct Gauge {
    std::function<double()> read;
    const Quantity* mean;
    const Quantity* peak;
    const Quantity* series;
  };

  FillMeter(const RunState& state, const FragmentationBasis& basis, const WorkloadSettings& workload,
            const JobTotals& totals, std::optional<Gauge> power);

  /// Those that only a fill has.
  static std::vector<const Quantity*> metrics();

  void on_begin(const RunState& state) override;
  void on_start(const Running& running) override { held_ += change(running.allocation, 1); }
  void on_stop(const Running& running, StopReason /*reason*/) override { held_ -= change(running.allocation, -1); }
  void on_withdraw(const Piece& piece) override { change({&piece, 1}, 1); }
  void on_restore(const Piece& piece) override { change({&piece, 1}, -1); }
  void on_advance(const RunState& state, SimTime /*until*/) override { measure_arrival(state); }
  void report(const RunState& state, RunOutput& output) override;

 private:
  /// The idle causes come first.
  enum Curve : std::uint8_t { allocated = idle_cause_count, fragmentation, stranded, watts, curve_count };
  using Values = std::array<double, curve_count>;

  /// The arrivals of one percent.
  struct Point {
    Values sums{};
    Values last{};
    int arrivals = 0;
  };

  /// Gives the amount in those of the pieces that are measured.
  Milli change(std::span<const Piece> pieces, int sign);
  /// Measures the cluster if a job has arrived since the last call.
  void measure_arrival(const RunState& state);
  Values values_now() const;
  double mean(int curve) const;
  std::vector<float> series(int curve, double unit) const;

  Occupancy occupancy_;
  IdleLedger idle_;
  Milli held_ = 0;
  double offered_load_;
  std::optional<Gauge> power_;
  double peak_watts_ = 0;
  Values at_start_{};
  std::vector<Point> points_;  ///< Two more than are reported; the last takes all later arrivals.
  JobId arrivals_ = 0;
  Milli requested_ = 0;
  std::array<SimTime, fragmentation_bins> arrivals_by_fragmentation_{};
};

}  // namespace farm
