#include "experiments/text/quantities.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <span>

#include "experiments/text/strings.hpp"

namespace farm::experiments {
namespace {

struct NamedUnit {
  std::string_view name;
  double size;
};

constexpr auto microseconds_in = std::to_array<NamedUnit>(
    {{"s", 1e6},       {"min", 6e7},      {"h", 3.6e9},          {"d", 8.64e10},     {"ms", 1e3},      {"us", 1},
     {"ns", 1e-3},     {"sec", 1e6},      {"secs", 1e6},         {"second", 1e6},    {"seconds", 1e6}, {"mins", 6e7},
     {"minute", 6e7},  {"minutes", 6e7},  {"hr", 3.6e9},         {"hrs", 3.6e9},     {"hour", 3.6e9},  {"hours", 3.6e9},
     {"day", 8.64e10}, {"days", 8.64e10}, {"milliseconds", 1e3}, {"microseconds", 1}});

// A lone letter is binary, as in Slurm.
constexpr auto bytes_in = std::to_array<NamedUnit>({{"gib", 0x1p30},
                                                    {"mib", 0x1p20},
                                                    {"tib", 0x1p40},
                                                    {"kib", 0x1p10},
                                                    {"g", 0x1p30},
                                                    {"m", 0x1p20},
                                                    {"t", 0x1p40},
                                                    {"k", 0x1p10},
                                                    {"p", 0x1p50},
                                                    {"gi", 0x1p30},
                                                    {"mi", 0x1p20},
                                                    {"ti", 0x1p40},
                                                    {"ki", 0x1p10},
                                                    {"gb", 1e9},
                                                    {"mb", 1e6},
                                                    {"tb", 1e12},
                                                    {"kb", 1e3},
                                                    {"b", 1},
                                                    {"bytes", 1}});

std::optional<double> size_of_unit(std::span<const NamedUnit> units, std::string_view name) {
  const auto unit = std::ranges::find_if(units, [&](const NamedUnit& u) { return same_but_for_case(u.name, name); });
  return unit == units.end() ? std::nullopt : std::optional(unit->size);
}

/// Takes the number that `text` begins with, and leaves the rest.
std::optional<double> take_number(std::string_view& text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc{} || !std::isfinite(number)) return std::nullopt;
  text.remove_prefix(end - text.data());
  return number;
}

std::optional<double> amount_in(std::span<const NamedUnit> units, std::string_view text, std::optional<double> bare) {
  text = trimmed(text);
  const auto number = take_number(text);
  if (!number) return std::nullopt;
  const auto unit = text.empty() ? bare : size_of_unit(units, trimmed(text));
  return unit ? std::optional(*number * *unit) : std::nullopt;
}

/// In the largest unit that leaves a whole number.
std::string with_unit(std::int64_t amount, std::initializer_list<std::pair<std::string_view, std::int64_t>> units) {
  for (const auto& [unit, size] : units) {
    if (amount % size == 0) return fmt::format("{}{}", amount / size, unit);
  }
  return "";
}

}  // namespace

std::optional<double> parse_number(std::string_view text) { return amount_in({}, text, 1); }

std::optional<std::int64_t> parse_integer(std::string_view text) {
  text = trimmed(text);
  std::int64_t exact = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), exact);
  if (error == std::errc{} && end == text.data() + text.size()) return exact;
  const auto number = parse_number(text);
  if (!number || *number != std::floor(*number) || std::abs(*number) > 0x1p53) return std::nullopt;
  return static_cast<std::int64_t>(*number);
}

std::optional<SimTime> parse_duration(std::string_view text, SimTime unit) {
  const auto time = amount_in(microseconds_in, text, static_cast<double>(unit.count()));
  if (!time || std::abs(*time) > static_cast<double>(longest_time.count())) return std::nullopt;
  return SimTime{std::llround(*time)};
}

std::optional<MiB> parse_memory(std::string_view text, std::optional<double> bytes_per_unit) {
  const auto bytes = amount_in(bytes_in, text, bytes_per_unit);
  return bytes ? memory_of(*bytes) : std::nullopt;
}

std::optional<MiB> memory_of(double bytes) {
  if (bytes < 0 || bytes > 0x1p62) return std::nullopt;
  // Rounding down keeps parts that add up to a whole within it.
  return bytes == 0 ? 0 : std::max<MiB>(1, static_cast<MiB>(bytes / 0x1p20 + 1e-6));
}

std::optional<double> microseconds_per(std::string_view unit) { return size_of_unit(microseconds_in, unit); }

std::optional<double> bytes_per(std::string_view unit) { return size_of_unit(bytes_in, unit); }

std::string duration_text(SimTime time) {
  constexpr std::int64_t second = 1'000'000;
  if (time == SimTime::zero()) return "0s";
  const std::string whole =
      with_unit(time.count(), {{"d", 86'400 * second}, {"h", 3600 * second}, {"min", 60 * second}, {"s", second}});
  return whole.empty() ? fmt::format("{}s", to_seconds(time)) : whole;
}

std::string memory_text(MiB size) {
  return size == 0 ? "0GiB" : with_unit(size, {{"TiB", 1 << 20}, {"GiB", 1 << 10}, {"MiB", 1}});
}

std::string rough_duration(double seconds) {
  if (seconds < 9.95) return fmt::format("{:.1f} s", seconds);
  const long long whole = std::llround(seconds);
  if (whole < 60) return fmt::format("{} s", whole);
  if (whole < 3600) return fmt::format("{} min {} s", whole / 60, whole % 60);
  return fmt::format("{} h {} min", whole / 3600, whole / 60 % 60);
}

std::string rough_size(double bytes) {
  constexpr std::array units{"kB", "MB", "GB", "TB", "PB"};
  std::size_t unit = 0;
  bytes /= 1000;
  for (; bytes >= 999.5 && unit + 1 < units.size(); ++unit) bytes /= 1000;
  return fmt::format("{:.{}f} {}", bytes, bytes < 9.95 ? 1 : 0, units[unit]);
}

}  // namespace farm::experiments
