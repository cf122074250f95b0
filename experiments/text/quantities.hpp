#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "engine/model/units.hpp"

// Amounts as people write them in specs and traces. Each parser gives nothing if the text is not one.
namespace farm::experiments {

/// A finite decimal number: "0.5", "+3", "1e3", "010" (ten).
std::optional<double> parse_number(std::string_view text);
/// A number that is whole, however it is spelled: "8", "8.0", "1e3".
std::optional<std::int64_t> parse_integer(std::string_view text);
/// A number with `ms`, `s`, `min`, `h` or `d`, or a bare number of `unit`; within `longest_time` either way.
std::optional<SimTime> parse_duration(std::string_view text, SimTime unit = std::chrono::seconds{1});
/// A number with a unit such as `MiB`, `GiB` or `GB`. A bare number counts only if `bytes_per_unit` is given.
std::optional<MiB> parse_memory(std::string_view text, std::optional<double> bytes_per_unit = std::nullopt);
std::optional<MiB> memory_of(double bytes);

/// The size of a unit that `parse_duration` or `parse_memory` knows, by its name.
std::optional<double> microseconds_per(std::string_view unit);
std::optional<double> bytes_per(std::string_view unit);

/// Exactly, as those two read them, in the largest unit that leaves a whole number.
std::string duration_text(SimTime time);
std::string memory_text(MiB size);

/// Such as "0.4 s", "12 s", "3 min 20 s" or "5 h 10 min".
std::string rough_duration(double seconds);
/// Such as "340 kB" or "1.2 GB".
std::string rough_size(double bytes);

}  // namespace farm::experiments
