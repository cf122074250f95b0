#pragma once

#include <string>
#include <vector>

#include "analysis/statistics/comparison.hpp"
#include "analysis/text/sheet.hpp"

namespace farm::analysis {

/// One metric in one unit, with a row for each policy and a column for each scenario. No text is escaped yet.
struct PaperTable {
  struct Entry {
    std::string figure = "-";
    std::string detail = {};  ///< The interval, or the capacity of a saturated cell.
    std::string marks = {};   ///< The letters of the notes that apply.
    bool is_best = false;
  };
  struct Scenario {
    std::vector<std::string> values;  ///< One for each key.
    std::vector<Entry> entries;       ///< One for each side.
  };

  std::string title;
  std::string along;               ///< What the sides are, such as "policy".
  std::vector<std::string> sides;  ///< The names of the rows.
  std::vector<std::string> keys;   ///< Those that tell the scenarios apart.
  std::vector<Scenario> scenarios;
  std::vector<std::string> notes;
};

PaperTable paper_table_of(const Cells& cells, const Comparison& comparison);

/// Markdown, or LaTeX that needs no package. There, scenarios that do not fit a page's width continue below.
std::string to_text(const PaperTable& table, Format format);

}  // namespace farm::analysis
