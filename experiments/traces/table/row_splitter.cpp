#include "experiments/traces/table/row_splitter.hpp"

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <boost/spirit/home/x3.hpp>
#include <cstring>

#include "experiments/text/strings.hpp"

namespace farm::experiments::traces {

std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, std::strcspn(text.data(), "\r\n"));
  text.remove_prefix(line.size());
  text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<std::size_t>(1, text.size()));
  return line;
}

void split_line(std::string_view line, std::string_view separator, std::vector<std::string_view>& cells) {
  if (separator == " ") {
    for (line = trimmed(line); !line.empty(); line = trimmed(line.substr(cells.back().size()))) {
      cells.emplace_back(line.begin(), std::ranges::find_if(line, [](char letter) { return is_blank(letter); }));
    }
    return;
  }
  const auto next = [&] { return separator.size() == 1 ? line.find(separator[0]) : line.find(separator); };
  for (std::size_t stop = next(); stop != std::string_view::npos; stop = next()) {
    cells.emplace_back(line.data(), stop);
    line.remove_prefix(stop + separator.size());
  }
  cells.push_back(line);
}

bool RowSplitter::take_row(std::string_view& text, const Dialect& dialect) {
  cells.clear();
  lines = 1;
  had_quotes = false;
  std::string_view rest = text;
  const std::string_view line = take_line(rest);
  if (dialect.has_quotes && line.find('"') != std::string_view::npos) return take_quoted_row(text, dialect.separator);
  split_line(line, dialect.between_cells(), cells);
  text = rest;
  return true;
}

bool RowSplitter::take_quoted_row(std::string_view& text, char separator) {
  namespace x3 = boost::spirit::x3;
  unescaped_.clear();
  const auto add = [&](auto& match) { cells.emplace_back(x3::_attr(match).begin(), x3::_attr(match).end()); };
  const auto add_quoted = [&](auto& match) {
    add(match);
    std::string_view& cell = cells.back();
    had_quotes = true;
    lines += static_cast<int>(std::ranges::count(cell, '\n'));
    if (cell.find('"') == std::string_view::npos) return;
    cell = unescaped_.emplace_back(boost::replace_all_copy(std::string(cell), "\"\"", "\""));
  };
  const auto blanks = *(x3::omit[x3::lit(' ') | '\t'] - separator);
  const auto quoted = blanks >> '"' >> x3::raw[*(~x3::char_('"') | "\"\"")][add_quoted] >> '"' >> blanks;
  const auto bare = !(blanks >> '"') >> x3::raw[*(x3::char_ - separator - x3::eol)][add];
  const char* at = text.data();
  const bool is_row = x3::parse(at, at + text.size(), (quoted | bare) % separator >> (x3::eol | x3::eoi));
  text.remove_prefix(at - text.data());
  return is_row;
}

}  // namespace farm::experiments::traces
