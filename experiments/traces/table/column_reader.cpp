#include "experiments/traces/table/column_reader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "experiments/text/dates.hpp"
#include "experiments/text/quantities.hpp"

namespace farm::experiments::traces {
namespace {

bool stands_for_nothing(std::string_view cell) {
  constexpr auto words =
      std::to_array<std::string_view>({"", "none", "unknown", "null", "na", "n/a", "nan", "nat", "<none>", "\\N"});
  return std::ranges::any_of(words, [&](std::string_view word) { return same_but_for_case(cell, word); });
}

/// "01/02/2024", which is in January or in February.
bool has_year_last(std::string_view cell) {
  const std::string_view date = take_until(cell, ' ');
  return holds_only(date, "0123456789/-") && date.find_first_of("/-") < 3 && is_digit(date[0]) &&
         date.find_first_of("/-") != date.find_last_of("/-");
}

}  // namespace

std::optional<double> unit_size(Kind kind, std::string_view unit) {
  if (kind == Kind::span || kind == Kind::moment) return microseconds_per(unit);
  if (kind == Kind::memory) return bytes_per(unit);
  if (kind != Kind::amount) return std::nullopt;
  if (same_but_for_case(unit, "whole")) return 1;
  if (same_but_for_case(unit, "percent") || same_but_for_case(unit, "pct") || unit == "%") return 0.01;
  return same_but_for_case(unit, "milli") || unit == "m" ? std::optional(0.001) : std::nullopt;
}

bool has_thousands_points(std::string_view number) {
  std::string_view groups = take_until(number, ',');
  const std::string_view first = take_until(groups, '.');
  if (first.empty() || first.size() > 3 || first[0] == '0' || groups.empty()) return false;
  while (!groups.empty()) {
    const std::string_view group = take_until(groups, '.');
    if (group.size() != 3 || !std::ranges::all_of(group, is_digit)) return false;
  }
  return true;
}

std::optional<std::string> ColumnReader::value_text() const {
  if (stands_for_nothing(text())) return std::nullopt;
  std::string cell(text());
  if (spelling_->decimal_mark == ',' && index >= 0) {
    if (has_thousands_points(cell)) std::erase(cell, '.');
    if (cell.find('.') != std::string::npos) fail("has a decimal point, though decimal_mark is comma");
    std::ranges::replace(cell, ',', '.');
  }
  return cell;
}

std::optional<double> ColumnReader::spelled_number() const {
  if (text().empty()) return std::nullopt;
  const auto cell = value_text();
  if (!cell) return std::nullopt;
  if (const auto value = parse_number(*cell)) return value;
  fail_as("a number", "");
}

bool ColumnReader::check_sign(double value) const {
  if (value < 0 && !spelling_->allows_negative) {
    fail("is negative", field == "arrival" ? "count arrivals from the earliest one"
                                           : "leave the cell empty if the value is not known");
  }
  return value >= 0;
}

std::optional<Milli> ColumnReader::amount() const {
  if (double value = 0; read_plain(Kind::amount, unit.value_or(1), value) && value <= largest_amount) {
    return thousandths_of(value);
  }
  const auto written = is_gap() ? std::nullopt : number();
  if (!written || !check_sign(*written)) return std::nullopt;
  const double value = *written * unit.value_or(1);
  if (value > largest_amount) fail(fmt::format("is over the limit of {:.0f}", largest_amount));
  return thousandths_of(value);
}

std::optional<int> ColumnReader::count(int largest) const {
  const auto value = number();
  if (!value || !check_sign(*value)) return std::nullopt;
  if (*value > largest || *value != static_cast<int>(*value)) {
    fail(fmt::format("is not a whole number up to {}", largest));
  }
  return static_cast<int>(*value);
}

std::optional<MiB> ColumnReader::memory() const {
  if (double bytes = 0; read_plain(Kind::memory, unit.value_or(0), bytes)) {
    if (const auto size = memory_of(bytes)) return size;
  }
  if (is_gap()) return std::nullopt;
  const auto cell = value_text();
  if (!cell) return std::nullopt;
  if (const auto size = parse_memory(*cell, unit)) return size;
  const auto bare = parse_number(*cell);
  if (!bare) fail_as("an amount of memory", "write it like 16GiB or 512MiB");
  if (*bare == 0 || !check_sign(*bare)) return std::nullopt;
  if (unit) fail("is too large");
  fail("has no unit", fmt::format("write it like 16GiB, or give units: {{{}: GiB}}", field));
}

bool ColumnReader::is_second_of(std::string_view first, std::string_view second) const {
  if (same_but_for_case(text(), second)) return true;
  if (same_but_for_case(text(), first) || stands_for_nothing(text())) return false;
  fail(fmt::format("is neither {} nor {}", first, second),
       fmt::format("if the column means something else, set it aside with columns: {{{}: ={}}}", field, first));
}

std::optional<SimTime> ColumnReader::time_from(const std::string& cell) const {
  const auto bare = parse_number(cell);
  if (!bare) return parse_duration(cell);
  const double time = *bare * unit.value_or(1e6);
  if (std::abs(time) > static_cast<double>(longest_time.count())) {
    fail("is over 1000 years",
         cell.size() == 14 && cell.starts_with("20")
             ? R"(if it is a date, give date_format: "%Y%m%d%H%M%S")"
             : fmt::format("if it is not in seconds, give its unit, as in units: {{{}: ms}}", field));
  }
  return SimTime{std::llround(time)};
}

std::optional<SimTime> ColumnReader::span() const {
  if (is_gap()) return std::nullopt;
  if (std::optional<SimTime> time; read_plain_time(time)) return time;
  if (const auto time = parse_clock_span(text(), spelling_->as_slurm)) return time;
  const auto cell = value_text();
  if (!cell) return std::nullopt;
  const auto time = time_from(*cell);
  if (time) return check_sign(to_seconds(*time)) ? time : std::nullopt;
  if (parse_clock_span(*cell, true))
    fail("can be read in two ways", "write hours, minutes and seconds, as in 01:30:00");
  fail_as("a duration", "write it like 90, 1.5min, 2h or 01:30:00");
}

std::optional<SimTime> ColumnReader::moment() const {
  if (std::optional<SimTime> time; spelling_->clock == Clock::numbers && read_plain_time(time)) return time;
  const std::string_view written = text();
  if (written.empty() || (!is_digit(written[0]) && stands_for_nothing(written))) return std::nullopt;
  const std::string& pattern = spelling_->date_format;
  if (const auto date = pattern.empty() ? parse_date(written) : parse_date(written, pattern)) {
    keep_to(date->has_zone ? Clock::zoned_dates : Clock::local_dates);
    return date->since_epoch;
  }
  if (!pattern.empty()) fail(fmt::format("does not follow the date_format \"{}\"", pattern));
  if (has_year_last(written)) {
    fail("may have the day or the month first", R"(say which with date_format: "%d/%m/%Y" or "%m/%d/%Y")");
  }
  auto time = parse_clock_span(written, false);
  if (!time) time = time_from(value_text().value_or(""));
  if (!time) fail_as("a time", "write seconds or a date like 2024-01-31 09:30:00, or give a date_format");
  keep_to(Clock::numbers);
  return check_sign(to_seconds(*time)) ? time : std::nullopt;
}

void ColumnReader::keep_to(Clock clock) const {
  constexpr auto names = std::to_array({"", "a number", "a date without a time zone", "a date with a time zone"});
  if (spelling_->clock != Clock::unknown && spelling_->clock != clock) {
    fail(fmt::format("is {}, but an earlier time is {}", names[static_cast<int>(clock)],
                     names[static_cast<int>(spelling_->clock)]),
         "write all times in one way");
  }
  spelling_->clock = clock;
}

void ColumnReader::fail_as(std::string_view wanted, const std::string& advice) const {
  const std::string_view cell = text();
  const bool has_marks = is_digit(cell[0]) && holds_only(cell, "0123456789,.' \xC2\xA0\xE2\x80\xAF");
  fail(fmt::format("is not {}", wanted),
       has_marks ? "leave out thousands marks, or give decimal_mark: comma if a half is written 0,5" : advice);
}

void ColumnReader::fail(std::string_view fault, const std::string& advice) const {
  const std::string source =
      index >= 0 ? fmt::format("column \"{}\"", table_->header().names[index]) : fmt::format("columns.{}", field);
  table_->fail(fmt::format("{} has {}, which {}", source, in_quotes(text()), fault), advice);
}

}  // namespace farm::experiments::traces
