#include "engine/workload/sampling/arrivals.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "engine/workload/distributions/require.hpp"

namespace farm {
namespace {

std::vector<Band> parts_of_day(const std::vector<double>& rates) {
  std::vector<Band> bands;
  bands.reserve(rates.size());
  const auto parts = static_cast<double>(rates.size());
  for (int part = 0; part < std::ssize(rates); ++part) bands.push_back({rates[part], part / parts, (part + 1) / parts});
  return bands;
}

}  // namespace

Bursts::Bursts(const Arrivals& arrivals, const std::string& key)
    : size_(arrivals.burst_size, key + ".burst_size"),
      size_under_way_(size_),
      mean_gap_(arrivals.burst_time),
      mean_pause_((1 - mean_gap_) * size_.mean()),
      single_jobs_(size_.bands().front().low == 1 && size_.bands().back().high == 1) {
  require_within(arrivals.burst_time, 0, 1, key + ".burst_time");
  require_within(std::round(size_.mean() * 100) / 100, 1, 1e6, key + ".burst_size", "the mean");
}

Bursts::State Bursts::start(Random& random) const {
  if (random.uniform() >= mean_gap_) return {};
  const double size = size_under_way_.draw(random);
  return {.left = static_cast<std::int64_t>(std::ceil(size * random.uniform()))};
}

DailyCycle::DailyCycle(const std::vector<double>& rates)
    : rates_(rates.empty() ? std::vector{1.0} : rates), time_of_day_(parts_of_day(rates_)) {
  const double total = std::accumulate(rates_.begin(), rates_.end(), 0.0);
  double before = 0;
  for (double& rate : rates_) {
    before_.push_back(before);
    before += rate / total;
    rate *= static_cast<double>(rates_.size()) / total;
  }
}

DailyCycle DailyCycle::blend(const std::vector<Weighted<DailyCycle>>& cycles) {
  std::size_t parts = 0;
  for (const auto& cycle : cycles) parts = std::max(parts, cycle.value.rates_.size());
  std::vector<double> rates(parts);
  for (const auto& [cycle, weight] : cycles) {
    const double length = seconds_per_day / static_cast<double>(parts);
    for (int part = 0; part < std::ssize(rates); ++part) {
      rates[part] += weight * std::max(0.0, cycle.to_even((part + 1) * length) - cycle.to_even(part * length));
    }
  }
  return DailyCycle(rates);
}

double DailyCycle::rate_at(double clock) const {
  const auto parts = std::ssize(rates_);
  const auto part = static_cast<std::int64_t>(std::floor(clock / seconds_per_day * static_cast<double>(parts)));
  return rates_[(part % parts + parts) % parts];
}

double DailyCycle::peak_rate() const { return *std::max_element(rates_.begin(), rates_.end()); }

double DailyCycle::to_even(double clock) const {
  if (is_flat()) return clock;
  const auto parts = static_cast<double>(rates_.size());
  const double days = std::floor(clock / seconds_per_day);
  const double place = (clock / seconds_per_day - days) * parts;
  const auto part = std::min(static_cast<std::size_t>(place), rates_.size() - 1);
  return (days + before_[part] + rates_[part] * (place - static_cast<double>(part)) / parts) * seconds_per_day;
}

}  // namespace farm
