#include "analysis/text/text_table.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <string_view>

#include "analysis/text/escapes.hpp"

namespace farm::analysis {
namespace {

using TextRow = std::vector<std::string>;
using Escape = std::string (*)(std::string_view);

/// In characters, not bytes.
std::size_t shown_width(std::string_view text) {
  return std::count_if(text.begin(), text.end(), [](unsigned char byte) { return (byte & 0xC0) != 0x80; });
}

bool starts_group(const TextTable& table, std::size_t row) {
  const TextRow& cells = table.rows[row];
  return row == 0 || !std::equal(cells.begin(), cells.begin() + table.group_columns, table.rows[row - 1].begin());
}

/// The headings and then the rows, escaped and padded to the width of their columns.
std::vector<TextRow> padded_rows(const TextTable& table, Escape escape) {
  std::vector<TextRow> rows(1);
  for (const TextTable::Heading& heading : table.headings) rows[0].push_back(escape(heading.text));
  for (std::size_t row = 0; row < table.rows.size(); ++row) {
    TextRow& cells = rows.emplace_back(table.headings.size());
    const std::size_t first = starts_group(table, row) ? 0 : table.group_columns;
    std::transform(table.rows[row].begin() + first, table.rows[row].end(), cells.begin() + first, escape);
  }
  for (std::size_t column = 0; column < table.headings.size(); ++column) {
    std::size_t width = 0;
    for (const TextRow& cells : rows) width = std::max(width, shown_width(cells[column]));
    for (TextRow& cells : rows) {
      std::string& cell = cells[column];
      cell.insert(table.headings[column].is_number ? 0 : cell.size(), width - shown_width(cell), ' ');
    }
  }
  return rows;
}

}  // namespace

void TextTable::drop_empty_columns() {
  for (auto column = std::ssize(headings); column-- > static_cast<std::ptrdiff_t>(group_columns);) {
    if (std::any_of(rows.begin(), rows.end(), [&](const TextRow& row) { return !row[column].empty(); })) continue;
    headings.erase(headings.begin() + column);
    for (TextRow& row : rows) row.erase(row.begin() + column);
  }
}

std::string wrapped(const std::string& text) {
  constexpr std::size_t width = 116;
  const std::string indent = text.starts_with("- ") ? "  " : "";
  std::string lines;
  std::string_view rest = text;
  while (rest.size() > width) {
    const std::size_t space = rest.rfind(' ', width);
    if (space == std::string_view::npos) break;
    lines += for_terminal(rest.substr(0, space)) + "\n" + indent;
    rest.remove_prefix(space + 1);
  }
  return lines + for_terminal(rest) + "\n";
}

std::string to_terminal(const TextTable& table) {
  std::string text = table.title.empty() ? "" : wrapped(table.title) + "\n";
  for (const TextRow& cells : padded_rows(table, for_terminal)) {
    const std::string line = fmt::format("{}", fmt::join(cells, "  "));
    text += line.substr(0, line.find_last_not_of(' ') + 1) + "\n";
  }
  if (!table.notes.empty()) text += "\n";
  for (const std::string& note : table.notes) text += wrapped(note);
  return text;
}

std::string to_markdown(const TextTable& table) {
  std::vector<TextRow> rows = padded_rows(table, for_markdown);
  TextRow rule;
  for (std::size_t column = 0; column < table.headings.size(); ++column) {
    const std::size_t width = std::max<std::size_t>(shown_width(rows[0][column]), 3);
    rule.push_back(std::string(width - 1, '-') + (table.headings[column].is_number ? ":" : "-"));
  }
  rows.insert(rows.begin() + 1, rule);
  std::string text = for_markdown(table.title) + "\n\n";
  for (const TextRow& cells : rows) text += fmt::format("| {} |\n", fmt::join(cells, " | "));
  if (!table.notes.empty()) text += "\n";
  for (const std::string& note : table.notes) text += "- " + for_markdown(note) + "\n";
  return text;
}

std::string to_latex(const TextTable& table) {
  std::string alignment;
  for (const TextTable::Heading& heading : table.headings) alignment += heading.is_number ? 'r' : 'l';
  std::string text = fmt::format(
      "\\begin{{table}}\n\\centering\\footnotesize\\setlength{{\\tabcolsep}}{{3pt}}\n\\caption{{{}}}\n"
      "\\begin{{tabular}}{{{}}}\n\\hline\n",
      for_latex(table.title), alignment);
  const std::vector<TextRow> rows = padded_rows(table, for_latex);
  for (std::size_t row = 0; row < rows.size(); ++row) {
    if (row > 0 && starts_group(table, row - 1)) text += "\\hline\n";
    text += fmt::format("{} \\\\\n", fmt::join(rows[row], " & "));
  }
  text += "\\hline\n\\end{tabular}\n";
  if (!table.notes.empty()) text += "\\par\\smallskip\\raggedright\n";
  for (const std::string& note : table.notes) text += for_latex(note) + "\n";
  return text + "\\end{table}\n";
}

}  // namespace farm::analysis
