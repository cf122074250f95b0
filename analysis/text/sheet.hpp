#pragma once

#include <cstdint>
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

  std::vector<std::string> names;
  std::vector<std::vector<Value>> rows;
  std::vector<std::string> notes;

  /// Puts a swept key ahead of the columns at `place`, under its dotted key if its name is taken.
  void insert_key(std::size_t place, const ColumnInfo& key);
};

/// CSV, which has no notes, or JSON: {"rows": [{name: value}], "notes": []}. A NaN is an empty field, or null.
std::string to_text(const Sheet& sheet, Format format);

/// A table for people. A paper's table keeps the facts of the findings, without their advice.
std::string to_text(TextTable table, const std::vector<Finding>& findings, Format format);

/// A list for the terminal, after an empty line; nothing if there are no findings.
std::string to_terminal(const std::vector<Finding>& findings);

}  // namespace farm::analysis
