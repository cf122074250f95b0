#pragma once

#include <limits>
#include <span>
#include <vector>

namespace farm::analysis {

inline constexpr double no_value = std::numeric_limits<double>::quiet_NaN();
/// One minus the confidence of every interval, and the error rate of every verdict.
inline constexpr double error_rate = 0.05;

/// A value with its 95% interval. One observation gives no interval, and none gives no value.
struct Estimate {
  double value = no_value;
  double low = no_value;
  double high = no_value;
  double p = no_value;  ///< Two-sided, against a true mean of zero. Below 5% just when the interval leaves zero out.
};

double mean_of(std::span<const double> values);
/// Of an even number of values, the upper of the middle two.
double median_of(std::vector<double> values);
/// With n - 1 in the denominator.
double variance_of(std::span<const double> values);
/// Pair by pair.
std::vector<double> differences_of(std::span<const double> values, std::span<const double> baseline);

/// How many standard errors a two-sided interval from n observations reaches, at that error rate.
double critical_t(int n, double rate);

/// The mean, by Student's t.
Estimate student_t(std::span<const double> values);

/// The mean of paired differences. Student's t is stretched towards the tail that the differences show, and towards the
/// one that the more variable side is presumed to have. It is never shrunk.
Estimate mean_difference(std::span<const double> values, std::span<const double> baseline, bool is_share);

/// The same for a metric's own mean, kept above zero, and for a share below one.
Estimate mean_with_interval(std::span<const double> values, bool is_share);

/// Holm's step-down adjustment. A NaN is no test, and stays.
std::vector<double> holm(std::span<const double> p_values);

}  // namespace farm::analysis
