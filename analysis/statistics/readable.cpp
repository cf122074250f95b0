#include "analysis/statistics/readable.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "analysis/statistics/shown_unit.hpp"

namespace farm::analysis {
namespace {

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
