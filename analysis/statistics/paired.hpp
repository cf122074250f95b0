#pragma once

#include <cmath>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "analysis/statistics/estimate.hpp"

namespace farm::analysis {

/// One metric on two sides, replication by replication.
struct Pairs {
  std::vector<double> values;
  std::vector<double> baseline;
};

enum class Scale : std::uint8_t { ratio, difference };

constexpr std::string_view name_of(Scale scale) { return scale == Scale::ratio ? "ratio" : "difference"; }

/// How one side differs from its baseline.
struct Contrast {
  int n = 0;
  Scale scale = Scale::ratio;
  double mean = no_value;
  double baseline_mean = no_value;
  /// The geometric mean of the ratios, or the mean of the differences; `p` is against no change.
  Estimate change;
  /// How many times smaller the variance is than if the sides had met different jobs.
  double pairing_gain = no_value;

  double no_change() const { return scale == Scale::ratio ? 1 : 0; }
  /// These two are withheld along with `change`.
  double difference() const { return std::isnan(change.value) ? no_value : mean - baseline_mean; }
  double ratio_of_means() const {
    return std::isnan(change.value) || baseline_mean == 0 ? no_value : mean / baseline_mean;
  }
  /// Whether the ratio of the means is outside the ratio's interval, and over a quarter away from the ratio. A few
  /// replications then decide the means.
  bool ratios_disagree() const;
  /// Whether the whole interval lies within a share of the baseline, either way.
  bool within(double margin) const;
  /// Half the interval's width, as a share: of the ratio, or of the larger mean. NaN without an interval.
  double relative_error() const;
};

/// Paired t on log ratios, or `mean_difference` for a share or where a value is not positive.
Contrast contrast(const Pairs& pairs, bool is_share);

/// The mean difference on that contrast's scale, without the cost of an interval.
double mean_change(const Pairs& pairs, bool is_share);

/// The same measure as `Contrast::relative_error`, for the mean of one side alone.
double relative_error(std::span<const double> values, bool is_share);

}  // namespace farm::analysis
