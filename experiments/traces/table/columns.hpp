#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "experiments/traces/table/table_layout.hpp"

namespace farm::experiments::traces {

/// The columns of a started table. Names match whatever their case, spaces and punctuation.
class Columns {
 public:
  Columns(const Table& table, const ReadOptions& options);
  Columns(const Columns&) = delete;

  struct Bound {
    std::size_t field;  ///< Its place in `fields`.
    ColumnReader column;
  };
  /// The layout's own bindings; `with_options`, less those that `columns:` replaces, and in the `units:` given.
  std::vector<Bound> bind_declared(const TableLayout& layout, std::span<const Field> fields, bool with_options);
  /// The bindings of `columns:`.
  std::vector<Bound> bind_chosen(std::span<const Field> fields);
  /// Both together: a column for each of `fields`, which is empty where the table has none.
  std::vector<ColumnReader> bind_all(const TableLayout& layout, std::span<const Field> fields);

  /// A column that is always empty, if the table has none of that name.
  ColumnReader find(std::string_view name);
  /// Throws InputError, naming the spec key that asks for it, if the table has no such column.
  ColumnReader require(std::string_view name, std::string_view key);
  bool is_chosen(std::string_view field) const { return options_.columns.contains(std::string(field)); }
  const ReadOptions& options() const { return options_; }
  const Table& table() const { return table_; }

  /// Throws InputError for an unused column that is a missing field but for a final "s".
  void refuse_near_misses(std::span<const Field> fields) const;
  /// Which units were taken from names, and which columns of a user's own table are not used.
  std::vector<std::string> notes(const TableLayout& layout) const;

  Spelling spelling;

 private:
  ColumnReader only(const std::vector<int>& places);
  ColumnReader constant(std::string_view text);
  /// Sets the field's name and its unit: from `units:` if `with_options`, or else `unit`, or else the column's name.
  ColumnReader as_field(ColumnReader column, const Field& field, std::optional<std::string_view> unit,
                        bool with_options = true);

  const Table& table_;
  const ReadOptions& options_;
  std::vector<bool> used_;
  std::vector<std::string> unit_notes_;
};

}  // namespace farm::experiments::traces
