#include "experiments/traces/table/columns.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "experiments/text/suggest.hpp"

namespace farm::experiments::traces {

Columns::Columns(const Table& table, const ReadOptions& options)
    : spelling{.decimal_mark = options.decimal_mark.value_or('.'), .date_format = options.date_format},
      table_(table),
      options_(options),
      used_(table.header().names.size()) {}

ColumnReader Columns::constant(std::string_view text) {
  ColumnReader column(table_, spelling);
  column.set_constant(text);
  return column;
}

ColumnReader Columns::only(const std::vector<int>& places) {
  const auto& names = table_.header().names;
  // Slurm repeats a field that is asked for twice, as %all does.
  if (places.size() > 1 && table_.header().slurm_advice.empty()) {
    table_.fail(fmt::format("columns {} and {} are both {}", places[0] + 1, places[1] + 1, in_quotes(names[places[0]])),
                "rename or remove one");
  }
  ColumnReader column(table_, spelling);
  if (!places.empty()) used_[column.index = places[0]] = true;
  return column;
}

ColumnReader Columns::find(std::string_view name) { return only(places_of(table_.header().names, name)); }

ColumnReader Columns::require(std::string_view name, std::string_view key) {
  ColumnReader column = find(name);
  if (column.exists()) return column;
  table_.fail(fmt::format("there is no column {}, which {} names", in_quotes(name), key),
              suggest(name, table_.header().names));
}

ColumnReader Columns::as_field(ColumnReader column, const Field& field, std::optional<std::string_view> unit,
                               bool with_options) {
  column.field = field.name;
  if (const auto given = options_.units.find(column.field); with_options && given != options_.units.end()) {
    unit = given->second;
  }
  if (!unit && column.index >= 0) {
    const std::string& name = table_.header().names[column.index];
    unit = unit_in_name(name, field.kind);
    if (!unit->empty()) unit_notes_.push_back(fmt::format("{} is read in {}, by its name", in_quotes(name), *unit));
  }
  column.unit = unit_size(field.kind, unit.value_or(""));
  return column;
}

std::vector<Columns::Bound> Columns::bind_declared(const TableLayout& layout, std::span<const Field> fields,
                                                   bool with_options) {
  std::vector<Bound> bound;
  for (std::size_t place = 0; place < fields.size(); ++place) {
    const Field& field = fields[place];
    if (with_options && is_chosen(field.name)) continue;
    ColumnReader column = constant("");
    if (layout.bindings.empty()) {
      const auto& names = table_.header().names;
      column = as_field(only(places_of(names, field.name_among(names), field.kind)), field, std::nullopt);
    }
    for (const auto& [name, source, unit] : layout.bindings) {
      if (name != field.name || column.exists()) continue;
      column = as_field(source.starts_with('=') ? constant(source.substr(1)) : find(source), field, unit, with_options);
    }
    if (column.exists()) bound.push_back({place, std::move(column)});
  }
  return bound;
}

std::vector<Columns::Bound> Columns::bind_chosen(std::span<const Field> fields) {
  std::vector<Bound> bound;
  for (const auto& [name, source] : options_.columns) {
    const Field& field = field_named(fields, name);
    ColumnReader column = source.starts_with('=') ? constant(source.substr(1)) : require(source, "columns." + name);
    bound.push_back(
        {static_cast<std::size_t>(&field - fields.data()), as_field(std::move(column), field, std::nullopt)});
  }
  return bound;
}

std::vector<ColumnReader> Columns::bind_all(const TableLayout& layout, std::span<const Field> fields) {
  std::vector<ColumnReader> all(fields.size(), constant(""));
  for (Bound& bound : bind_declared(layout, fields, true)) all[bound.field] = std::move(bound.column);
  for (Bound& bound : bind_chosen(fields)) all[bound.field] = std::move(bound.column);
  return all;
}

void Columns::refuse_near_misses(std::span<const Field> fields) const {
  const auto& names = table_.header().names;
  for (const Field& field : fields) {
    if (is_chosen(field.name) || !places_of(names, field.name, field.kind).empty()) continue;
    const std::string wanted = plain_name(field.name);
    for (std::size_t place = 0; place < names.size(); ++place) {
      const std::string name = plain_name(names[place]);
      if (used_[place] || (name + 's' != wanted && name != wanted + 's')) continue;
      table_.fail(fmt::format("column {} is not one of farm's", in_quotes(names[place])),
                  fmt::format("did you mean \"{0}\"? If not, give columns: {{{0}: =}}", field.name));
    }
  }
}

std::vector<std::string> Columns::notes(const TableLayout& layout) const {
  std::vector<std::string> notes = unit_notes_;
  std::vector<std::string> unused;
  for (std::size_t place = 0; place < used_.size(); ++place) {
    const std::string& name = table_.header().names[place];
    if (!used_[place] && !name.empty()) unused.push_back(in_quotes(name));
  }
  if (layout.bindings.empty() && options_.columns.empty() && !unused.empty()) {
    notes.push_back(fmt::format("columns that are not farm's, and are not used: {}", fmt::join(unused, ", ")));
  }
  return notes;
}

}  // namespace farm::experiments::traces
