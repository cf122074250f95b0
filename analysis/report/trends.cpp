#include "analysis/report/trends.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <span>

namespace farm::analysis {
namespace {

/// Least squares on block means, which are far less correlated than the points.
void add_forecast(Trend& trend) {
  static_assert(forecast_blocks == 12 && trend_points % forecast_blocks == 0);
  constexpr double t_quantile = 2.228139;  // Student's, at 97.5% with 10 degrees of freedom.
  constexpr std::size_t per_block = trend_points / forecast_blocks;
  constexpr double middle = (forecast_blocks - 1) / 2.0;
  constexpr double spread = forecast_blocks * (forecast_blocks * forecast_blocks - 1) / 12.0;
  const auto block = [&](int at) { return mean_of(std::span(trend.held).subspan(at * per_block, per_block)); };
  const double mean = mean_of(trend.held);
  double slope = 0;
  for (int at = 0; at < forecast_blocks; ++at) slope += (at - middle) * block(at) / spread;
  double squares = 0;
  for (int at = 0; at < forecast_blocks; ++at) squares += std::pow(block(at) - mean - slope * (at - middle), 2);
  const auto possible = [&](double devices) { return std::clamp(devices, 0.0, trend.capacity); };
  for (int step = 0; step < forecast_points; ++step) {
    const double x = middle + step;
    const double value = mean + slope * x;
    const double reach =
        t_quantile * std::sqrt(squares / (forecast_blocks - 2) * (1 + 1.0 / forecast_blocks + x * x / spread));
    trend.forecast.push_back({possible(value), possible(value - reach), possible(value + reach)});
  }
}

void add_attempt(Trend& trend, const Schedule& schedule, const Schedule::Attempt& attempt, double devices) {
  const auto window = static_cast<double>(std::max<Microseconds>(schedule.window_end - schedule.window_start, 1));
  const auto place = [&](Microseconds time) {
    return std::clamp(static_cast<double>(time - schedule.window_start) / window, 0.0, 1.0) * trend_points;
  };
  const double from = place(attempt.from);
  const double to = place(attempt.to);
  trend.held.resize(trend_points);
  for (int point = static_cast<int>(from); point < to; ++point) {
    trend.held[point] += devices * (std::min<double>(to, point + 1) - std::max<double>(from, point));
  }
}

std::vector<Trend> largest_trends(const std::map<std::string, Trend>& named, double capacity) {
  constexpr std::size_t most = 8;
  std::vector<Trend> trends;
  for (const auto& [name, trend] : named) {
    Trend& added = trends.emplace_back(trend);
    added.name = name;
    added.held.resize(trend_points);
    if (added.capacity == 0) added.capacity = capacity;
  }
  std::ranges::stable_sort(trends, std::greater<>(), [](const Trend& trend) { return mean_of(trend.held); });
  for (; trends.size() > most; trends.pop_back()) {
    Trend& other = trends[most - 1];
    other.name = "All others";
    other.capacity = std::min(capacity, other.capacity + trends.back().capacity);
    for (int point = 0; point < trend_points; ++point) other.held[point] += trends.back().held[point];
  }
  for (Trend& trend : trends) add_forecast(trend);
  return trends;
}

}  // namespace

Trends trends_of(const Schedule& schedule, bool npus) {
  Trend total{.name = "All", .held = std::vector<double>(trend_points)};
  std::map<std::string, Trend> projects;
  std::map<std::string, Trend> models;
  for (const Schedule::Nodes& nodes : schedule.nodes) {
    if (nodes.is_npu != npus || nodes.devices == 0) continue;
    total.capacity += nodes.count * nodes.devices;
    models[nodes.model].capacity += nodes.count * nodes.devices;
  }
  for (const Schedule::Hold& hold : schedule.holds) {
    const Schedule::Attempt& attempt = schedule.attempts[hold.attempt];
    const Schedule::Nodes& nodes = schedule.group_of(hold.node);
    if (attempt.job == nobody || nodes.is_npu != npus || hold.devices == 0) continue;
    const double devices = static_cast<double>(hold.nodes) * hold.devices * hold.share / whole_device;
    for (Trend* trend : {&total, &projects[schedule.jobs[attempt.job].project], &models[nodes.model]}) {
      add_attempt(*trend, schedule, attempt, devices);
    }
  }
  add_forecast(total);
  return {total, largest_trends(projects, total.capacity), largest_trends(models, total.capacity)};
}

}  // namespace farm::analysis
