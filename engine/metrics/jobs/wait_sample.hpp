#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <memory>
#include <span>

#include "engine/model/run_output.hpp"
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

/// Times, for their exact percentiles. They are counted in narrow bins, so that few of them need ordering.
class TimeSample {
 public:
  // NOLINTNEXTLINE(*-avoid-c-arrays)
  explicit TimeSample(std::size_t most) : ticks_(std::make_unique_for_overwrite<std::int64_t[]>(most)) {}

  void add(SimTime time) {
    ticks_[size_++] = time.count();
    ++counts_[bin_of(time.count())];
  }
  /// By nearest rank, in seconds; NaN with no times. The percents must rise.
  std::array<double, 3> percentiles(const std::array<int, 3>& percents) const;

 private:
  static constexpr std::size_t bins = 1024;

  /// Sixteen for each doubling: a double's exponent and its first four bits.
  static std::size_t bin_of(std::int64_t ticks) {
    return (std::bit_cast<std::uint64_t>(static_cast<double>(ticks | 1)) >> 48) - (std::size_t{1023} << 4);
  }

  std::unique_ptr<std::int64_t[]> ticks_;  // NOLINT(*-avoid-c-arrays): a vector would first fill it with zeros.
  std::int64_t size_ = 0;
  std::array<std::int32_t, bins> counts_{};
};

}  // namespace farm
