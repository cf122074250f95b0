#include "analysis/statistics/estimate.hpp"

#include <algorithm>
#include <boost/math/distributions/students_t.hpp>
#include <cmath>
#include <functional>
#include <initializer_list>
#include <numeric>

namespace farm::analysis {
namespace {

using StudentT =
    boost::math::students_t_distribution<double,
                                         boost::math::policies::policy<boost::math::policies::promote_double<false>>>;

double skew_of(std::span<const double> values) {
  const double mean = mean_of(values);
  double squares = 0;
  double cubes = 0;
  for (const double value : values) {
    const double deviation = value - mean;
    squares += deviation * deviation;
    cubes += deviation * deviation * deviation;
  }
  const double skew = cubes / squares / std::sqrt(squares / static_cast<double>(values.size()));
  return std::isfinite(skew) ? skew : 0;
}

/// A small sample often holds nothing of its tail. But a quantity with a bound cannot spread widely without a tail away
/// from it: a lognormal's skew is over three times its coefficient of variation, and a small sample understates both.
double presumed_skew(std::span<const double> values, bool is_share) {
  constexpr double skew_per_variation = 4;
  const double variance = variance_of(values);
  if (!(variance > 0) || std::ranges::min(values) < 0) return 0;
  const double mean = mean_of(values);
  const bool is_near_one = is_share && mean > 0.5 && mean < 1 && std::ranges::max(values) <= 1;
  return skew_per_variation * std::sqrt(variance) / (is_near_one ? mean - 1 : mean);
}

/// Student's interval, with each side stretched by 1 + skew / sqrt(n) for the largest of the skews that point its way.
Estimate stretched_t(std::span<const double> values, std::initializer_list<double> skews) {
  if (values.size() < 2) return {.value = mean_of(values)};
  const auto n = static_cast<double>(values.size());
  if (std::adjacent_find(values.begin(), values.end(), std::not_equal_to<>()) == values.end()) {
    return {values[0], values[0], values[0], values[0] == 0 ? 1.0 : 0.0};
  }
  const double mean = mean_of(values);
  const double standard_error = std::sqrt(variance_of(values) / n);
  const double below = standard_error * (1 + std::max(0.0, -std::min(skews)) / std::sqrt(n));
  const double above = standard_error * (1 + std::max(0.0, std::max(skews)) / std::sqrt(n));
  const StudentT student(n - 1);
  const double critical = boost::math::quantile(student, 1 - error_rate / 2);
  const double t = std::abs(mean) / (mean > 0 ? below : above);
  return {mean, mean - critical * below, mean + critical * above,
          std::isfinite(t) ? 2 * boost::math::cdf(student, -t) : 1};
}

}  // namespace

double mean_of(std::span<const double> values) {
  if (values.empty()) return no_value;
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

double median_of(std::vector<double> values) {
  if (values.empty()) return no_value;
  const auto median = values.begin() + std::ssize(values) / 2;
  std::nth_element(values.begin(), median, values.end());
  return *median;
}

double variance_of(std::span<const double> values) {
  if (values.size() < 2) return no_value;
  const double mean = mean_of(values);
  double squares = 0;
  for (const double value : values) squares += (value - mean) * (value - mean);
  return squares / static_cast<double>(values.size() - 1);
}

std::vector<double> differences_of(std::span<const double> values, std::span<const double> baseline) {
  std::vector<double> differences(values.size());
  std::transform(values.begin(), values.end(), baseline.begin(), differences.begin(), std::minus<>());
  return differences;
}

double critical_t(int n, double rate) { return -boost::math::quantile(StudentT(n - 1), rate / 2); }

Estimate student_t(std::span<const double> values) { return stretched_t(values, {0}); }

Estimate mean_difference(std::span<const double> values, std::span<const double> baseline, bool is_share) {
  const std::vector<double> differences = differences_of(values, baseline);
  const double presumed = variance_of(values) > variance_of(baseline) ? presumed_skew(values, is_share)
                                                                      : -presumed_skew(baseline, is_share);
  return stretched_t(differences, {skew_of(differences), presumed});
}

Estimate mean_with_interval(std::span<const double> values, bool is_share) {
  Estimate mean = stretched_t(values, {skew_of(values), presumed_skew(values, is_share)});
  if (values.empty()) return mean;
  const auto [least, most] = std::minmax_element(values.begin(), values.end());
  if (*least >= 0 && mean.low < 0) mean.low = 0;
  if (is_share && *most <= 1 && mean.high > 1) mean.high = 1;
  return mean;
}

std::vector<double> holm(std::span<const double> p_values) {
  std::vector<std::size_t> tests;
  for (std::size_t i = 0; i < p_values.size(); ++i) {
    if (!std::isnan(p_values[i])) tests.push_back(i);
  }
  std::sort(tests.begin(), tests.end(), [&](std::size_t a, std::size_t b) { return p_values[a] < p_values[b]; });
  std::vector<double> adjusted(p_values.size(), no_value);
  double highest = 0;
  auto left = static_cast<double>(tests.size());
  for (const std::size_t test : tests) {
    highest = std::max(highest, std::min(1.0, p_values[test] * left--));
    adjusted[test] = highest;
  }
  return adjusted;
}

}  // namespace farm::analysis
