#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "analysis/statistics/findings.hpp"
#include "analysis/text/text_table.hpp"

namespace farm::analysis {

enum class Format : std::uint8_t { table, csv, json, markdown, latex };

/// In the order of `Format`.
std::vector<std::string> format_names();
Format format_named(std::string_view name);
constexpr bool is_for_programs(Format format) { return format == Format::csv || format == Format::json; }

/// Values in full precision, for programs.
struct Sheet {
  using Value = std::variant<std::string, double, int, bool>;

  /// How to show a metric or a swept key to people.
  struct Caption {
    std::string words;
    std::string unit;
    double unit_size = 1;                            ///< In the stored unit.
    std::map<std::string, std::string> labels = {};  ///< Shorter names for a key's long values.
  };

  std::vector<std::string> names;
  std::vector<std::vector<Value>> rows;
  std::vector<std::string> notes;
  std::map<std::string, Caption> captions = {};  ///< By the name of the column in the results file.
  std::string along = {};                        ///< The key that a comparison is along.

  /// Puts a swept key ahead of the columns at `place`, under its dotted key if its name is taken.
  void insert_key(std::size_t place, const ColumnInfo& key);
};

/// CSV of the rows, or JSON: {"rows": [{name: value}], "notes": []}, with any "captions" and "along".
/// A NaN is empty, or null.
std::string to_text(const Sheet& sheet, Format format);

/// A table for people. A paper's table keeps the facts of the findings, without their advice.
std::string to_text(TextTable table, const std::vector<Finding>& findings, Format format);

/// A list for the terminal, after an empty line; nothing if there are no findings.
std::string to_terminal(const std::vector<Finding>& findings);

}  // namespace farm::analysis
