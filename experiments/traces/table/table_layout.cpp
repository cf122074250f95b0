#include "experiments/traces/table/table_layout.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "engine/model/errors.hpp"
#include "experiments/text/quantities.hpp"
#include "experiments/text/suggest.hpp"

namespace farm::experiments::traces {
namespace {

constexpr int most_title_lines = 200;

/// Where semicolons part the cells, "64.000" may be 64 or 64000, unless some other number settles it.
void refuse_doubtful_points(const Table& table) {
  std::string_view doubtful;
  for (std::string_view text = table.beginning(); !text.empty();) {
    std::string_view cell = text.substr(0, text.find_first_of(";\"\r\n"));
    text.remove_prefix(std::min(text.size(), cell.size() + 1));
    cell = trimmed(cell);
    if (cell.find('.') == std::string_view::npos || !parse_number(cell)) continue;
    if (!has_thousands_points(cell)) return;
    if (doubtful.empty()) doubtful = cell;
  }
  if (doubtful.empty()) return;
  const auto line = table.header().line + std::count(table.beginning().data(), doubtful.data(), '\n');
  throw InputError(fmt::format("the point in {} may mark thousands or decimals", in_quotes(doubtful)),
                   {.place = fmt::format("{}:{}", table.name(), line),
                    .advice = "give decimal_mark: comma if it marks thousands, or else decimal_mark: point"});
}

/// How near a line comes to being the header of a layout.
struct Match {
  std::size_t layout = 0;
  Header header;
  int found = -1;
  std::vector<std::string> missing;
};

class HeaderSearch {
 public:
  HeaderSearch(Table& table, std::span<const TableLayout* const> layouts, std::span<const Field> fields,
               const ReadOptions& options)
      : table_(table), layouts_(layouts), fields_(fields), options_(options) {}

  std::size_t run() {
    std::string_view text = table_.beginning();
    for (int line = 1, titles = 0; titles <= most_title_lines && !text.empty(); ++line) {
      const std::size_t offset = table_.beginning().size() - text.size();
      const std::string_view content = trimmed(take_line(text));
      if (content.size() > Table::longest_row) break;
      const bool is_swf_comment = content.starts_with(';') && std::ranges::count(content, ';') < 3;
      if (!content.empty() && !is_swf_comment) {
        for (const Dialect& dialect : dialects_for(content)) {
          if (const auto layout = try_line(offset, line, content, dialect)) return *layout;
        }
        ++titles;
      }
    }
    refuse();
  }

 private:
  std::vector<Dialect> dialects_for(std::string_view line) const {
    // sacct never quotes, so a quote in its output is part of a job's name.
    std::vector<Dialect> dialects{{','}, {';'}, {'\t'}, {'|', line.starts_with('"')}, {' ', false}};
    for (const TableLayout* layout : layouts_) {
      const std::string delimiter = layout->slurm_advice.empty() ? "" : slurm_delimiter(line, layout->signature);
      const std::string_view marks = trimmed(delimiter);
      const bool is_usual = marks.size() <= 1 && holds_only(marks, ",;|");
      if (!is_usual) dialects.insert(dialects.begin(), {'|', false, delimiter});
    }
    return dialects;
  }

  std::optional<std::size_t> try_line(std::size_t offset, int line, std::string_view content, const Dialect& dialect) {
    std::string_view text = table_.beginning().substr(offset);
    if (!row_.take_row(text, dialect)) return std::nullopt;
    if (dialect.separator != ',' && row_.cells.size() == 1) return std::nullopt;  // A lone cell is tried once.
    std::size_t& widest = widest_[std::string(dialect.between_cells())];
    Header header{.dialect = dialect, .line = line, .offset = offset};
    plain_line_.clear();
    for (const std::string_view cell : row_.cells) plain_line_ += plain_name(header.names.emplace_back(trimmed(cell)));
    for (std::size_t place = 0; place < layouts_.size(); ++place) {
      const TableLayout& layout = *layouts_[place];
      if (!options_.format.empty() && options_.format != layout.name) continue;
      if (is_first_row(layout, header, widest)) {
        header.names = split(layout.implied_header, ',');
        header.allows_further_cells = layout.is_surely_row != nullptr;
      } else if (!is_header(place, header)) {
        continue;
      }
      header.slurm_advice = layout.slurm_advice;
      table_.start(std::move(header));
      return place;
    }
    if (!content.starts_with('#') && !content.starts_with(';')) {
      widest = std::max(widest, header.names.size() - std::ranges::count(header.names, ""));
    }
    return std::nullopt;
  }

  /// A wide line further up would be the header of some other table.
  static bool is_first_row(const TableLayout& layout, const Header& line, std::size_t widest_above) {
    if (layout.is_row == nullptr || layout.is_blank_separated != (line.dialect.separator == ' ')) return false;
    const std::size_t width = split(layout.implied_header, ',').size();
    std::vector<std::string_view> cells(line.names.begin(), line.names.end());
    while (cells.size() > width && cells.back().empty()) cells.pop_back();
    if (layout.is_surely_row != nullptr && layout.is_surely_row(cells)) return true;
    return widest_above < width && (cells.size() == width || layout.is_blank_separated) && layout.is_row(cells);
  }

  bool is_header(std::size_t place, const Header& header) {
    const TableLayout& layout = *layouts_[place];
    if (layout.signature.empty()) return false;
    Match match{.layout = place, .found = 0};
    for (std::string_view name : layout.signature) {
      Kind kind = Kind::text;
      if (layout.bindings.empty()) {
        const auto chosen = options_.columns.find(std::string(name));
        const Field& field = field_named(fields_, name);
        if (chosen == options_.columns.end()) kind = field.kind;
        name = chosen == options_.columns.end() ? field.name_among(header.names) : std::string_view(chosen->second);
      }
      if (name.starts_with('=')) continue;
      if (plain_line_.find(plain_name(name)) == std::string::npos || places_of(header.names, name, kind).empty()) {
        match.missing.emplace_back(name);
      } else {
        ++match.found;
      }
    }
    if (layout.is_closed) return match.missing.empty() && has_only_fields(header);
    if (match.missing.empty() && match.found > 0) return true;
    const bool is_near = layout.bindings.empty() || (match.found >= 3 && match.missing.size() == 1);
    if (!is_near && options_.format.empty()) return false;
    const auto rank = [](const Match& m, const Header& h) {
      return std::tuple(m.found > 0, h.dialect.separator == ' ' ? 0 : h.names.size(), m.found - std::ssize(m.missing));
    };
    if (nearest_.found < 0 || rank(match, header) > rank(nearest_, nearest_.header)) {
      nearest_ = std::move(match);
      nearest_.header = header;
    }
    return false;
  }

  bool has_only_fields(const Header& header) const {
    std::size_t known = std::ranges::count(header.names, "");
    for (const Field& field : fields_) {
      const auto chosen = options_.columns.find(std::string(field.name));
      known +=
          places_of(header.names, chosen == options_.columns.end() ? field.name : chosen->second, field.kind).size();
    }
    return known >= header.names.size() && (header.names.size() > 1 || header.line == 1);
  }

  [[noreturn]] void refuse() const {
    if (nearest_.found < 0) {
      const bool is_blank = trimmed(table_.beginning()).empty();
      throw InputError(is_blank ? "the file is empty" : "the file holds no table that farm can read",
                       {.place = table_.name()});
    }
    const TableLayout& layout = *layouts_[nearest_.layout];
    const std::string names = fmt::format("{}", fmt::join(nearest_.header.names, ", "));
    std::string found = fmt::format("the header has no column \"{}\"", fmt::join(nearest_.missing, "\" or \""));
    if (nearest_.missing.empty()) found = "there is no header that farm knows";
    std::string advice = "name the file's column for each of farm's fields, as in columns: {gpus: NAME}";
    if (!layout.bindings.empty()) {
      found += fmt::format(", which {} needs", layout.title);
    } else if (!options_.columns.empty() && !nearest_.missing.empty()) {
      advice = suggest(nearest_.missing.front(), nearest_.header.names);
    }
    throw InputError(fmt::format("{}; it reads {}", found, in_quotes(names)),
                     {.place = fmt::format("{}:{}", table_.name(), nearest_.header.line), .advice = advice});
  }

  Table& table_;
  std::span<const TableLayout* const> layouts_;
  std::span<const Field> fields_;
  const ReadOptions& options_;
  RowSplitter row_;
  std::string plain_line_;  ///< All the line's plain names, which rules out most layouts at a glance.
  std::map<std::string, std::size_t> widest_;  ///< By separator: the most cells in a line so far.
  Match nearest_;
};

std::vector<std::string> names_of(std::span<const TableLayout* const> layouts) {
  std::vector<std::string> names;
  for (const TableLayout* layout : layouts) {
    if (std::ranges::find(names, layout->name) == names.end()) names.emplace_back(layout->name);
  }
  return names;
}

}  // namespace

std::size_t recognise(Table& table, std::span<const TableLayout* const> layouts, std::span<const Field> fields,
                      const ReadOptions& options) {
  const auto names = names_of(layouts);
  if (!options.format.empty() && std::ranges::find(names, options.format) == names.end()) {
    throw InputError(fmt::format("unknown format {}", in_quotes(options.format)),
                     {.key = "format", .advice = suggest(options.format, names)});
  }
  for (const auto& [field, column] : options.columns) field_named(fields, field, "columns");
  for (const auto& [field, unit] : options.units) {
    if (unit_size(field_named(fields, field, "units").kind, unit)) continue;
    throw InputError(fmt::format("{} is not a unit of {}", in_quotes(unit), field),
                     {.key = "units",
                      .advice = "times take ns, us, ms, s, min, h or d; memory takes B, KiB, MiB, GiB, MB or GB; "
                                "GPUs and CPUs take whole, percent or milli"});
  }
  const std::size_t layout = HeaderSearch(table, layouts, fields, options).run();
  if (table.header().dialect.separator == ';' && !options.decimal_mark) refuse_doubtful_points(table);
  return layout;
}

}  // namespace farm::experiments::traces
