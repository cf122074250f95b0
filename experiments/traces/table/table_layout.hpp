#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "experiments/traces/table/fields.hpp"
#include "experiments/traces/table/read_options.hpp"
#include "experiments/traces/table/table.hpp"

// A declared kind of table, and finding it in a file.
namespace farm::experiments::traces {

struct Binding {
  std::string_view field;
  std::string_view column;  ///< Or "=" and a constant.
  std::string_view unit;
};

/// A known kind of table.
struct TableLayout {
  std::string_view name;  ///< For `format:`, which the tables of one publication share.
  std::string_view title;
  std::vector<std::string_view> signature;  ///< The columns that it is known by.
  /// Of several for one field, the first whose column exists holds. None at all binds every field to its own name.
  std::vector<Binding> bindings;
  bool is_closed = false;  ///< It has no columns but farm's fields.
  /// For a table that has no header: the names of its columns, and a test of its first row.
  std::string_view implied_header;
  bool (*is_row)(std::span<const std::string_view> cells) = nullptr;
  bool is_blank_separated = false;
  /// If rows may go on past those columns: a test of the first that is strict enough to pass over a row of names.
  bool (*is_surely_row)(std::span<const std::string_view> cells) = nullptr;
  /// Marks the output of a Slurm command, and says how to export rows that can be read.
  std::string_view slurm_advice;
};

/// Finds the header below any titles, starts the table there, and returns the place of its layout in `layouts`.
std::size_t recognise(Table& table, std::span<const TableLayout* const> layouts, std::span<const Field> fields,
                      const ReadOptions& options);

}  // namespace farm::experiments::traces
