#include "analysis/statistics/readable.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace farm::analysis {
namespace {

struct ShownUnit {
  std::string_view stored;
  std::string_view suffix;
  double size;      ///< In the stored unit.
  double from = 0;  ///< The least amount, in the stored unit, that it suits.
};

/// Within one stored unit, by rising size.
constexpr std::array<ShownUnit, 14> shown_units{{{"s", " s", 1},
                                                 {"s", " min", 60, 120},
                                                 {"s", " h", 3600, 7200},
                                                 {"s", " d", 86400, 172800},
                                                 {"share", "%", 0.01},
                                                 {"points", " pp", 0.01},
                                                 {"jobs/s", " jobs/h", 1.0 / 3600},
                                                 {"J", " J", 1},
                                                 {"J", " Wh", 3.6e3, 3.6e3},
                                                 {"J", " kWh", 3.6e6, 3.6e6},
                                                 {"J", " MWh", 3.6e9, 3.6e9},
                                                 {"W", " W", 1},
                                                 {"W", " kW", 1e3, 1e3},
                                                 {"W", " MW", 1e6, 1e6}}};

/// Counts and pure numbers get no suffix: the metric's name says what they are.
ShownUnit unit_for(double amount, std::string_view units) {
  ShownUnit chosen{units, "", 1};
  for (const ShownUnit& unit : shown_units) {
    if (unit.stored == units && std::abs(amount) >= unit.from) chosen = unit;
  }
  return chosen;
}

int decimals_for(double size, int digits) {
  constexpr int most_decimals = 6;
  if (size == 0 || !std::isfinite(size)) return 0;
  return std::clamp(digits - 1 - static_cast<int>(std::floor(std::log10(std::abs(size)))), 0, most_decimals);
}

std::string with_decimals(double number, int decimals, bool with_sign = false) {
  std::string text = fmt::format("{:.{}f}", std::abs(number), decimals);
  for (auto end = std::min(text.find('.'), text.size()); end > 3;) text.insert(end -= 3, ",");
  if (number < 0) return "-" + text;
  return with_sign && number > 0 ? "+" + text : text;
}

std::string with_interval(const Estimate& estimate, std::string_view units, bool with_sign) {
  if (std::isnan(estimate.value)) return "-";
  const double width = std::isnan(estimate.low) ? 0 : estimate.high - estimate.low;
  const double size = std::max(std::abs(estimate.value), width / 10);
  const ShownUnit unit = unit_for(size, units);
  const int decimals = std::clamp(decimals_for(width / unit.size, 1), decimals_for(size / unit.size, 3),
                                  decimals_for(size / unit.size, 5));
  const auto show = [&](double amount) { return with_decimals(amount / unit.size, decimals, with_sign); };
  const std::string value = fmt::format("{}{}", show(estimate.value), unit.suffix);
  return std::isnan(estimate.low) ? value : fmt::format("{} [{}, {}]", value, show(estimate.low), show(estimate.high));
}

}  // namespace

std::string readable(double number) { return readable(number, ""); }

std::string readable(double amount, std::string_view units) { return readable(Estimate{.value = amount}, units); }

std::string readable(const Estimate& estimate, std::string_view units) { return with_interval(estimate, units, false); }

std::string readable_difference(const Estimate& difference, std::string_view units) {
  return with_interval(difference, units == "share" ? "points" : units, true);
}

std::string readable_p(double p) {
  if (std::isnan(p)) return "";
  return p < 0.001 ? "<0.001" : fmt::format("{:.3f}", p);
}

std::string counted(std::int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", with_decimals(static_cast<double>(count), 0), noun, count == 1 ? "" : "s");
}

}  // namespace farm::analysis
