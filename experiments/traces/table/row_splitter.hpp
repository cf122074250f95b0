#pragma once

#include <deque>
#include <string>
#include <string_view>
#include <vector>

namespace farm::experiments::traces {

/// How the cells of a row are told apart.
struct Dialect {
  char separator = ',';  ///< A space stands for any run of spaces and tabs.
  bool has_quotes = true;
  std::string long_separator;  ///< One of several letters, which holds in place of `separator`.

  std::string_view between_cells() const {
    return long_separator.empty() ? std::string_view(&separator, 1) : long_separator;
  }
};

/// Takes the first line, and its line end of any kind. `text` must run to the end of a C string.
std::string_view take_line(std::string_view& text);

/// Adds the cells of a line that has no quoted ones.
void split_line(std::string_view line, std::string_view separator, std::vector<std::string_view>& cells);

/// Cuts text into rows of cells, as in RFC 4180 but with any kind of line end.
class RowSplitter {
 public:
  /// Takes the first row of `text`, which is as for `take_line`. False if a quote is not closed where its cell ends.
  bool take_row(std::string_view& text, const Dialect& dialect);

  /// Without quotes, but with the spaces around them. Valid until the next row is taken.
  std::vector<std::string_view> cells;
  int lines = 1;            ///< How many the row takes.
  bool had_quotes = false;  ///< Whether some cell was in quotes.

 private:
  bool take_quoted_row(std::string_view& text, char separator);

  std::deque<std::string> unescaped_;
};

}  // namespace farm::experiments::traces
