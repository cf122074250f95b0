#include "engine/workload/distributions/distribution.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "engine/model/units.hpp"
#include "engine/workload/distributions/require.hpp"

namespace farm {
namespace {

constexpr double largest_value = to_seconds(longest_time);

std::vector<Quantiles::Point> sorted_points(const Quantiles& quantiles) {
  auto points = quantiles.points;
  std::sort(points.begin(), points.end(), [](const auto& one, const auto& other) {
    return std::pair(one.probability, one.value) < std::pair(other.probability, other.value);
  });
  return points;
}

/// The least and the greatest mean of any distribution through the points.
std::pair<double, double> possible_means(const std::vector<Quantiles::Point>& points) {
  double least = 0;
  double greatest = 0;
  for (std::size_t i = 1; i < points.size(); ++i) {
    const double weight = points[i].probability - points[i - 1].probability;
    least += weight * points[i - 1].value;
    greatest += weight * points[i].value;
  }
  return {least, greatest};
}

struct DistributionCheck {
  const std::string& key;

  void value(double number, std::string_view what) const { require_within(number, 0, largest_value, key, what); }
  void scale(double number, std::string_view what) const {
    require_positive(number, key, what);
    value(number, what);
  }

  void operator()(const Constant& constant) const { value(constant.value, "the value"); }
  void operator()(const Uniform& uniform) const {
    value(uniform.low, "the low end");
    require_within(uniform.high, uniform.low, largest_value, key, "the high end");
  }
  void operator()(const Exponential& exponential) const { scale(exponential.mean, "the mean"); }
  void operator()(const Lognormal& lognormal) const {
    scale(lognormal.median, "the median");
    require_within(lognormal.sigma, 0, 5, key, "sigma");
  }
  void operator()(const Weibull& weibull) const {
    scale(weibull.scale, "the scale");
    require_within(weibull.shape, 0.1, 1000, key, "the shape");
  }
  void operator()(const Pareto& pareto) const {
    scale(pareto.minimum, "the minimum");
    require_within(pareto.shape, 0.01, 1000, key, "the shape");
    if (!std::isinf(pareto.maximum)) {
      require_within(pareto.maximum, pareto.minimum, largest_value, key, "the maximum");
    } else if (pareto.shape <= 1) {
      throw InputError(fmt::format("a Pareto distribution of shape {} has an infinite mean", pareto.shape),
                       {.key = key, .advice = "give it a maximum, or a shape above 1"});
    }
  }
  void operator()(const Empirical& empirical) const {
    require_weights(empirical.values, key);
    for (const auto& choice : empirical.values) value(choice.value, "a value");
  }
  void operator()(const Quantiles& quantiles) const {
    for (const auto& point : quantiles.points) {
      require_within(point.probability, 0, 1, key, "a quantile's probability");
      value(point.value, "a quantile");
    }
    const auto points = sorted_points(quantiles);
    if (points.empty() || points.front().probability != 0 || points.back().probability != 1) {
      throw InputError("the quantiles do not cover the whole distribution",
                       {.key = key, .advice = "give the least value at 0 and the greatest at 1"});
    }
    for (std::size_t i = 1; i < points.size(); ++i) {
      require_within(points[i].value, points[i - 1].value, largest_value, key,
                     fmt::format("quantile {}", points[i].probability));
    }
    if (!quantiles.mean) return;
    const auto [least, greatest] = possible_means(points);
    constexpr double rounding = 1e-3;
    require_within(*quantiles.mean, least * (1 - rounding), greatest * (1 + rounding), key,
                   "the mean of these quantiles");
  }
};

/// Cuts a distribution at evenly spaced normal scores, which follows both of its tails closely.
/// `value_at` gets a score and the probability beyond it.
template <class ValueAt>
std::vector<Band> smooth_bands(ValueAt value_at) {
  constexpr int steps_per_unit = 64;
  std::vector<Band> bands;
  double last_beyond = 1;
  double last_value = 0;
  for (int step = -6 * steps_per_unit; step <= 7 * steps_per_unit; ++step) {
    const double score = static_cast<double>(step) / steps_per_unit;
    const double beyond = std::erfc(score / std::numbers::sqrt2) / 2;
    const double value = std::min(value_at(score, beyond), largest_value);
    bands.push_back({last_beyond - beyond, bands.empty() ? value : last_value, value});
    last_beyond = beyond;
    last_value = value;
  }
  return bands;
}

struct BandsOf {
  using Bands = std::vector<Band>;

  Bands operator()(const Constant& constant) const { return {{1, constant.value, constant.value}}; }
  Bands operator()(const Uniform& uniform) const { return {{1, uniform.low, uniform.high}}; }
  Bands operator()(const Exponential& exponential) const { return (*this)(Weibull{exponential.mean, 1}); }
  Bands operator()(const Lognormal& lognormal) const {
    return smooth_bands([&](double score, double) { return lognormal.median * std::exp(lognormal.sigma * score); });
  }
  Bands operator()(const Weibull& weibull) const {
    return smooth_bands(
        [&](double, double beyond) { return weibull.scale * std::pow(-std::log(beyond), 1 / weibull.shape); });
  }
  Bands operator()(const Pareto& pareto) const {
    const double cut_off = std::pow(pareto.minimum / pareto.maximum, pareto.shape);
    return smooth_bands([&](double, double beyond) {
      return pareto.minimum * std::pow(cut_off + beyond * (1 - cut_off), -1 / pareto.shape);
    });
  }
  Bands operator()(const Empirical& empirical) const {
    Bands bands;
    for (const auto& choice : empirical.values) bands.push_back({choice.weight, choice.value, choice.value});
    std::stable_sort(bands.begin(), bands.end(),
                     [](const Band& one, const Band& other) { return one.low < other.low; });
    return bands;
  }
  /// Each span between two points gets one knee, which puts its mean the same share of the way up as every other's.
  Bands operator()(const Quantiles& quantiles) const {
    const auto points = sorted_points(quantiles);
    const auto [least, greatest] = possible_means(points);
    const bool bends = quantiles.mean && greatest > least;
    const double rise = bends ? std::clamp((*quantiles.mean - least) / (greatest - least), 0.0, 1.0) : 0.5;
    Bands bands;
    for (std::size_t i = 1; i < points.size(); ++i) {
      const double weight = points[i].probability - points[i - 1].probability;
      const double knee = std::lerp(points[i - 1].value, points[i].value, rise);
      bands.push_back({weight * (1 - rise), points[i - 1].value, knee});
      bands.push_back({weight * rise, knee, points[i].value});
    }
    return bands;
  }
};

}  // namespace

void check_distribution(const Distribution& distribution, const std::string& key) {
  std::visit(DistributionCheck{key}, distribution);
}

std::vector<Band> bands_of(const Distribution& distribution) { return std::visit(BandsOf{}, distribution); }

}  // namespace farm
