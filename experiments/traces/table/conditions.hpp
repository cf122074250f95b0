#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "experiments/traces/table/columns.hpp"

namespace farm::experiments::traces {

/// The `where:` conditions on one column or field. A value passes if it equals any of the plain values, when there are
/// some, and meets every comparison. Text matches in any case, and a final `*` matches any ending.
class Conditions {
 public:
  /// With `Kind::span`, values are durations. Throws InputError for a comparison with neither a number nor a date.
  Conditions(std::string_view name, const std::vector<std::string>& texts, Kind kind = Kind::text);

  bool admit(const ColumnReader& column);
  bool admit(std::string_view text, std::optional<double> number);
  /// Names the plain values that nothing has matched, which are likely slips.
  std::vector<std::string> notes() const;

 private:
  enum class Test : std::uint8_t { equal, unequal, at_least, at_most, above, below };
  struct Condition {
    Test test = Test::equal;
    std::string text;
    std::optional<double> number;
    bool matched = false;

    bool equals(std::string_view value, std::optional<double> amount) const;
  };

  std::string name_;
  std::vector<Condition> conditions_;
  bool compares_ = false;
  bool has_dates_ = false;
  bool has_numbers_ = false;
};

/// All of `where:`, for a table whose conditions name only columns.
class RowFilter {
 public:
  RowFilter(Columns& columns, const ReadOptions& options);

  bool admits_row();

 private:
  std::vector<std::pair<ColumnReader, Conditions>> tests_;
};

}  // namespace farm::experiments::traces
