#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <span>

#include "engine/metrics/run_output.hpp"
#include "engine/model/units.hpp"

namespace farm {

/// Counts of waits: one bin below a second, then two for each doubling, the last without end.
class WaitBins {
 public:
  static constexpr int count = 55;

  void add(SimTime wait) {
    ++jobs_[bin_of(wait)];
    total_ += static_cast<double>(wait.count());
  }
  WaitBins& operator+=(const WaitBins& other);

  std::int64_t jobs() const;
  /// In seconds; NaN with no jobs.
  double mean() const { return total_ / 1e6 / static_cast<double>(jobs()); }
  /// `merged` bins from the second on become one.
  Histogram histogram(const Quantity& quantity, int merged = 1) const;
  /// The exact percentile by nearest rank, in seconds; NaN with no jobs. `waits` are those that were counted, and may
  /// leave out those of 0.
  double percentile(int percent, std::span<const SimTime> waits) const;

 private:
  static int bin_of(SimTime wait) {
    // The exponent of the square counts half-doublings.
    const double seconds = to_seconds(wait);
    const int exponent = static_cast<int>(std::bit_cast<std::uint64_t>(seconds * seconds) >> 52) - 1023;
    return std::clamp(exponent + 1, 0, count - 1);
  }
  /// The shortest wait above 0 that falls in this bin or a later one.
  static SimTime start_of(int bin);

  std::array<std::int64_t, count> jobs_{};
  double total_ = 0;
};

}  // namespace farm
