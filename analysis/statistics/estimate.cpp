#include "analysis/statistics/estimate.hpp"

#include <algorithm>
#include <array>
#include <boost/math/distributions/students_t.hpp>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <random>

namespace farm::analysis {
namespace {

using StudentT =
    boost::math::students_t_distribution<double,
                                         boost::math::policies::policy<boost::math::policies::promote_double<false>>>;

/// How many standard errors an interval reaches below and above the mean.
struct Reach {
  double below = 0;
  double above = 0;
};

/// Fewer values have too few distinct resamples for a quantile at 2.5%.
constexpr std::size_t fewest_to_resample = 5;
/// In times Student's reach. A resample that happens on a few close values has next to no spread, and so a huge pivot;
/// reaching further for those adds width, but hardly any coverage.
constexpr double most_stretch = 3;

Reach resampled_reach(std::span<const double> values, double mean, double standard_error) {
  constexpr int resamples = 999;
  constexpr int tail = 24;  // The 25th of 999 is the quantile at 2.5%.
  const std::uint64_t count = values.size();
  const auto n = static_cast<double>(count);
  std::vector<double> scaled(count);
  for (std::size_t i = 0; i < count; ++i) scaled[i] = (values[i] - mean) / standard_error;

  // Knuth's generator, of which only the high half is used. Unlike a distribution, an engine is the same everywhere.
  std::linear_congruential_engine<std::uint64_t, 6364136223846793005, 1442695040888963407, 0> generator(count);
  std::array<double, resamples> pivots{};
  for (double& pivot : pivots) {
    double sum = 0;
    double squares = 0;
    for (std::size_t i = 0; i < count; ++i) {
      const double value = scaled[(generator() >> 32) * count >> 32];
      sum += value;
      squares += value * value;
    }
    // A resample of one repeated value has no spread of its own, and borrows the sample's.
    const double squared_error = (squares - sum * sum / n) / (n * (n - 1));
    pivot = sum / n / (squared_error > 1e-9 ? std::sqrt(squared_error) : 1);
  }
  const auto ranked = [&](int rank) {
    std::nth_element(pivots.begin(), pivots.begin() + rank, pivots.end());
    return pivots[rank];
  };
  return {.below = ranked(resamples - 1 - tail), .above = -ranked(tail)};
}

enum class Method : std::uint8_t { student, stretched, stretched_above };

Estimate estimate_mean(std::span<const double> values, Method method) {
  if (values.size() < 2) return {.value = mean_of(values)};
  const auto n = static_cast<double>(values.size());
  if (std::adjacent_find(values.begin(), values.end(), std::not_equal_to<>()) == values.end()) {
    return {values[0], values[0], values[0], values[0] == 0 ? 1.0 : 0.0};
  }
  const double mean = mean_of(values);
  const double standard_error = std::sqrt(variance_of(values) / n);
  const StudentT student(n - 1);
  const double critical = boost::math::quantile(student, 1 - error_rate / 2);
  Reach reach{critical, critical};
  if (method != Method::student && values.size() >= fewest_to_resample) {
    const Reach resampled = resampled_reach(values, mean, standard_error);
    reach.above = std::clamp(resampled.above, critical, most_stretch * critical);
    reach.below = std::clamp(resampled.below, method == Method::stretched ? critical : 0, most_stretch * critical);
  }
  const double t = std::abs(mean) / standard_error * critical / (mean > 0 ? reach.below : reach.above);
  return {mean, mean - reach.below * standard_error, mean + reach.above * standard_error,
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

Estimate student_t(std::span<const double> values) { return estimate_mean(values, Method::student); }

Estimate bootstrap_t(std::span<const double> values) { return estimate_mean(values, Method::stretched); }

Estimate mean_with_interval(std::span<const double> values, bool is_share) {
  Estimate mean = estimate_mean(values, is_share ? Method::stretched : Method::stretched_above);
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
