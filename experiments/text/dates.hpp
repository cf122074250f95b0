#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "engine/model/units.hpp"

namespace farm::experiments {

struct Date {
  SimTime since_epoch{};  ///< As if in UTC, when the text names no zone.
  bool has_zone = false;
};

/// A date, with or without a time of day, in a spelling that has one meaning: "2024-01-31T09:30:00+08:00",
/// "2024/1/31 9:30", "31.01.2024 09:30", "31 Jan 2024 09:30:00", "Wed Jan 31 09:30:00 2024".
std::optional<Date> parse_date(std::string_view text);
/// A date spelled as a strptime `pattern` says, such as "%d/%m/%Y %H:%M".
std::optional<Date> parse_date(std::string_view text, const std::string& pattern);
/// "2024-01-31 09:30:00".
std::string date_text(SimTime since_epoch);

/// Whether a bare number, read as these seconds, could be a spreadsheet's number for a day from 2000 to 2049.
inline bool could_be_day_number(SimTime time) { return to_seconds(time) >= 36'526 && to_seconds(time) < 54'789; }

/// A span on a clock face: "12:30:00", "1-12:30:00" or "1 days 12:30:00". Only `as_slurm` settles what "12:30" (minutes
/// and seconds), "1-12" and "1-12:30" (days, hours and minutes) mean.
std::optional<SimTime> parse_clock_span(std::string_view text, bool as_slurm);

}  // namespace farm::experiments
