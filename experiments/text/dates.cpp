#include "experiments/text/dates.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <chrono>
#include <cmath>
#include <ctime>

#include "experiments/text/strings.hpp"

namespace farm::experiments {
namespace {

using std::chrono::days;
using std::chrono::hours;
using std::chrono::minutes;
using std::chrono::seconds;

/// Takes what `pattern` matches from the start of a C string. Without a match, nothing changes.
bool take_parts(const char*& text, const char* pattern, std::tm& parts) {
  std::tm found = parts;
  const char* after = strptime(text, pattern, &found);
  if (after == nullptr) return false;
  text = after;
  parts = found;
  return true;
}

bool take_any(const char*& text, std::initializer_list<const char*> patterns, std::tm& parts) {
  return std::ranges::any_of(patterns, [&](const char* pattern) { return take_parts(text, pattern, parts); });
}

/// Takes the ".25" that may follow a number of seconds.
SimTime take_fraction(std::string_view& text) {
  if (!text.starts_with('.')) return {};
  double fraction = 0;
  text = {std::from_chars(text.begin(), text.end(), fraction, std::chars_format::fixed).ptr, text.end()};
  return SimTime{std::llround(fraction * 1e6)};
}

/// Reads what follows the part of a date that gave `parts`: a time of day unless it `has_time`, and a zone.
std::optional<Date> finish_date(const char* text, std::tm parts, bool has_time) {
  if (!has_time && *text != '\0') {
    has_time = !is_digit(*text) && take_any(text, {"T%T", " %T", ", %T", "T%R", " %R", ", %R"}, parts);
  }
  SimTime fraction{};
  bool has_zone = false;
  if (*text != '\0') {
    std::string_view rest = text;
    if (has_time) fraction = take_fraction(rest);
    text = rest.data();
    if (const bool afternoon = take_parts(text, " PM", parts); afternoon || take_parts(text, " AM", parts)) {
      if (parts.tm_hour > 12) return std::nullopt;
      parts.tm_hour = parts.tm_hour % 12 + (afternoon ? 12 : 0);
    }
    has_zone = take_any(text, {"%z", " UTC%z", " GMT%z", " UTC", " GMT"}, parts);
  }
  const auto day = std::chrono::year{parts.tm_year + 1900} / (parts.tm_mon + 1) / parts.tm_mday;
  if (*text != '\0' || !day.ok() || parts.tm_year < 0 || parts.tm_year > 1000) return std::nullopt;
  const SimTime time = hours{parts.tm_hour} + minutes{parts.tm_min} + seconds{parts.tm_sec - parts.tm_gmtoff};
  return Date{std::chrono::sys_days{day}.time_since_epoch() + time + fraction, has_zone};
}

std::optional<Date> date_by(std::string_view text, const char* pattern, bool has_time) {
  std::array<char, 128> terminated{};
  if (text.size() >= terminated.size()) return std::nullopt;
  text.copy(terminated.data(), text.size());
  std::tm parts{};
  const char* after = strptime(terminated.data(), pattern, &parts);
  return after != nullptr ? finish_date(after, parts, has_time) : std::nullopt;
}

/// Takes a whole number up to `largest`.
bool take_count(std::string_view& text, unsigned largest, unsigned& count) {
  const auto [stop, error] = std::from_chars(text.begin(), text.end(), count);
  text = {stop, text.end()};
  return error == std::errc{} && count <= largest;
}

bool take_word(std::string_view& text, std::string_view word) {
  const bool found = text.starts_with(word);
  if (found) text.remove_prefix(word.size());
  return found;
}

}  // namespace

std::optional<Date> parse_date(std::string_view text) {
  for (const char* pattern : {"%Y-%m-%d", "%Y/%m/%d", "%d.%m.%Y", "%d %b %Y", "%d-%b-%Y", "%b %d, %Y", "%b %d %Y",
                              "%a, %d %b %Y", "%Y.%m.%d"}) {
    if (const auto date = date_by(text, pattern, false)) return date;
  }
  return date_by(text, "%a %b %d %T %Y", true);
}

std::optional<Date> parse_date(std::string_view text, const std::string& pattern) {
  const bool has_time = pattern.find("%M") != std::string::npos || pattern.find("%T") != std::string::npos;
  return date_by(text, pattern.c_str(), has_time);
}

std::string date_text(SimTime since_epoch) {
  const auto day = std::chrono::floor<days>(since_epoch);
  const std::chrono::year_month_day date{std::chrono::sys_days{day}};
  const std::chrono::hh_mm_ss time{since_epoch - day};
  return fmt::format("{}-{:02}-{:02} {:02}:{:02}:{:02}", int{date.year()}, unsigned{date.month()}, unsigned{date.day()},
                     time.hours().count(), time.minutes().count(), time.seconds().count());
}

std::optional<SimTime> parse_clock_span(std::string_view text, bool as_slurm) {
  std::array<unsigned, 3> parts{};
  if (!take_count(text, 300'000, parts[0])) return std::nullopt;
  const bool has_days =
      take_word(text, "-") || take_word(text, " days ") || take_word(text, " days, ") || take_word(text, " day, ");
  const days whole_days{has_days ? parts[0] : 0};
  if (has_days && !take_count(text, 24, parts[0])) return std::nullopt;
  int count = 1;
  while (count < 3 && take_word(text, ":")) {
    if (!take_count(text, 59, parts[count++])) return std::nullopt;
  }
  const SimTime fraction = take_fraction(text);
  if (!text.empty() || (count < 3 && !(as_slurm && (has_days || count == 2)))) return std::nullopt;
  if (count == 2 && !has_days) parts = {0, parts[0], parts[1]};
  return whole_days + hours{parts[0]} + minutes{parts[1]} + seconds{parts[2]} + fraction;
}

}  // namespace farm::experiments
