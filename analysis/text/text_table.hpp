#pragma once

#include <string>
#include <vector>

namespace farm::analysis {

/// A table of finished texts, which each format lays out and escapes in its own way.
struct TextTable {
  struct Heading {
    std::string text;
    bool is_number = false;  ///< Aligned to the right.
  };

  std::string title;
  std::vector<Heading> headings;
  std::vector<std::vector<std::string>> rows;
  /// Consecutive rows that agree in this many leading columns are a group, which names them once.
  std::size_t group_columns = 0;
  std::vector<std::string> notes;

  /// Apart from those of the groups.
  void drop_empty_columns();
};

std::string to_terminal(const TextTable& table);
std::string to_markdown(const TextTable& table);
/// A `table` environment that needs no package.
std::string to_latex(const TextTable& table);

/// Breaks a text at spaces to fit a terminal, and ends it with a newline. An item of a list hangs from its dash.
std::string wrapped(const std::string& text);

}  // namespace farm::analysis
