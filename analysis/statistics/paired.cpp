#include "analysis/statistics/paired.hpp"

#include <algorithm>
#include <cmath>

namespace farm::analysis {
namespace {

bool all_positive(std::span<const double> values) {
  return std::all_of(values.begin(), values.end(), [](double value) { return value > 0; });
}

Scale scale_for(const Pairs& pairs, bool is_share) {
  return !is_share && all_positive(pairs.values) && all_positive(pairs.baseline) ? Scale::ratio : Scale::difference;
}

std::vector<double> on_scale(std::vector<double> values, Scale scale) {
  if (scale == Scale::ratio) {
    for (double& value : values) value = std::log(value);
  }
  return values;
}

}  // namespace

bool Contrast::ratios_disagree() const {
  constexpr double most_apart = 1.25;
  const double of_means = ratio_of_means();
  return scale == Scale::ratio && ((of_means < change.low && of_means < change.value / most_apart) ||
                                   (of_means > change.high && of_means > change.value * most_apart));
}

bool Contrast::within(double margin) const {
  if (scale == Scale::ratio) return change.low >= 1 / (1 + margin) && change.high <= 1 + margin;
  const double allowed = margin * std::abs(baseline_mean);
  return change.low >= -allowed && change.high <= allowed;
}

double Contrast::relative_error() const {
  if (change.low == change.high) return 0;
  if (scale == Scale::ratio) return change.high / change.value - 1;
  return (change.high - change.low) / 2 / std::max(std::abs(mean), std::abs(baseline_mean));
}

Contrast contrast(const Pairs& pairs, bool is_share) {
  Contrast result{.n = static_cast<int>(pairs.values.size()),
                  .scale = scale_for(pairs, is_share),
                  .mean = mean_of(pairs.values),
                  .baseline_mean = mean_of(pairs.baseline)};
  const std::vector<double> values = on_scale(pairs.values, result.scale);
  const std::vector<double> baseline = on_scale(pairs.baseline, result.scale);
  const std::vector<double> differences = differences_of(values, baseline);

  if (result.scale == Scale::ratio) {
    const Estimate logs = student_t(differences);
    result.change = {std::exp(logs.value), std::exp(logs.low), std::exp(logs.high), logs.p};
  } else {
    result.change = mean_difference(values, baseline, is_share);
  }
  if (result.change.low < result.change.high) {
    result.pairing_gain = (variance_of(values) + variance_of(baseline)) / variance_of(differences);
  }
  return result;
}

double mean_change(const Pairs& pairs, bool is_share) {
  const Scale scale = scale_for(pairs, is_share);
  return mean_of(on_scale(pairs.values, scale)) - mean_of(on_scale(pairs.baseline, scale));
}

double relative_error(std::span<const double> values, bool is_share) {
  // A mean is a contrast with a constant: its ratio to one, or its difference from zero.
  const double constant = !is_share && all_positive(values) ? 1 : 0;
  return contrast({{values.begin(), values.end()}, std::vector(values.size(), constant)}, is_share).relative_error();
}

}  // namespace farm::analysis
