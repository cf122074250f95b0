#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "engine/model/random.hpp"
#include "engine/workload/distributions/sampler.hpp"
#include "engine/workload/inputs/source.hpp"

namespace farm {

inline constexpr double seconds_per_hour = 3600;
inline constexpr double seconds_per_day = 24 * seconds_per_hour;

/// Bursts parted by pauses, with exponential gaps in both and a mean rate of 1.
/// It starts in its steady state, so every stretch of time expects as many arrivals as it is long.
class Bursts {
 public:
  /// Throws InputError for settings out of range; `key` names the arrivals.
  Bursts(const Arrivals& arrivals, const std::string& key);

  struct State {
    double time = 0;
    std::int64_t left = 0;  ///< Jobs still to come in this burst.
  };

  bool has_single_jobs() const { return single_jobs_; }

  State start(Random& random) const;

  /// Moves to the next arrival, and says whether it opens a burst.
  bool advance(State& state, Random& random) const {
    const bool opens = state.left == 0;
    while (state.left == 0) {
      state.time += mean_pause_ * draw_gap(random);
      state.left = single_jobs_ ? 1 : draw_size(random);
    }
    --state.left;
    if (mean_gap_ > 0) state.time += mean_gap_ * draw_gap(random);
    return opens;
  }

 private:
  /// Rounding up or down at random keeps the mean.
  std::int64_t draw_size(Random& random) const {
    const double size = size_.draw(random);
    return static_cast<std::int64_t>(size + random.uniform());
  }

  Sampler size_;
  LengthBiasedSampler size_under_way_;
  double mean_gap_;  ///< Before each job; so also the share of time in bursts.
  double mean_pause_;
  bool single_jobs_;
};

/// Maps between the clock and *even time*, in which the arrival rate is constant. Both are in seconds from a midnight,
/// and they agree at every midnight.
class DailyCycle {
 public:
  /// `rates` are for equal parts of the day, and one is positive; with none, the two times are the same.
  explicit DailyCycle(const std::vector<double>& rates);
  DailyCycle() : DailyCycle(std::vector<double>{}) {}

  /// The mean of the cycles by their weights, in as many parts as the finest has.
  static DailyCycle blend(const std::vector<Weighted<DailyCycle>>& cycles);

  bool is_flat() const { return rates_.size() == 1; }
  /// The rate at a moment, which may be before time 0, over the mean rate.
  double rate_at(double clock) const;
  double peak_rate() const;

  double to_even(double clock) const;
  double to_clock(double even) const {
    if (is_flat()) return even;
    const double days = even * (1 / seconds_per_day);
    const auto whole = static_cast<double>(static_cast<std::int64_t>(days));
    return (whole + time_of_day_.at(days - whole)) * seconds_per_day;
  }

 private:
  std::vector<double> rates_;   ///< With mean 1.
  std::vector<double> before_;  ///< The share of a day's arrivals before each part.
  Sampler time_of_day_;
};

}  // namespace farm
