#pragma once

#include <limits>
#include <optional>
#include <string>
#include <variant>
#include <vector>

// Distributions as a spec states them. Values are in the unit of the key that they serve, and never negative.
namespace farm {

/// One of several alternatives. Weights need not sum to 1.
template <class T>
struct Weighted {
  T value{};
  double weight = 1;

  bool operator==(const Weighted&) const = default;
};

struct Constant {
  double value = 0;
};

struct Uniform {
  double low = 0;
  double high = 0;
};

struct Exponential {
  double mean = 0;
};

struct Lognormal {
  double median = 0;
  double sigma = 0;  ///< The standard deviation of the natural logarithm.
};

struct Weibull {
  double scale = 0;
  double shape = 0;
};

struct Pareto {
  double minimum = 0;
  double shape = 0;  ///< Must be above 1 unless there is a maximum, or the mean would be infinite.
  double maximum = std::numeric_limits<double>::infinity();
};

/// These values and no others.
struct Empirical {
  std::vector<Weighted<double>> values;
};

/// A continuous distribution through measured points.
struct Quantiles {
  struct Point {
    double probability = 0;
    double value = 0;
  };
  std::vector<Point> points;   ///< In any order; they include probabilities 0 and 1.
  std::optional<double> mean;  ///< Bends the lines between the points until the mean is this.
};

using Distribution = std::variant<Constant, Uniform, Exponential, Lognormal, Weibull, Pareto, Empirical, Quantiles>;

/// Throws InputError, naming the spec key, for parameters that describe no distribution.
void check_distribution(const Distribution& distribution, const std::string& key);

/// Part of a distribution: values spread evenly from `low` to `high`.
struct Band {
  double weight = 0;
  double low = 0;
  double high = 0;
};

/// A checked distribution as rising bands. They are exact but for the four smooth families, whose mean they keep to a
/// few parts in 10,000; those end where one draw in 10^12 lies further out, or at 1,000 years' worth of seconds.
std::vector<Band> bands_of(const Distribution& distribution);

}  // namespace farm
