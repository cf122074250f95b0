#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <span>

#include "analysis/text/escapes.hpp"
#include "analysis/text/paper_table.hpp"

namespace farm::analysis {
namespace {

/// Scenarios that stand side by side.
using PaperBlock = std::span<const PaperTable::Scenario>;

std::string markdown_entry(const PaperTable::Entry& entry) {
  return fmt::format("{0}{1}{0}{2}{3}", entry.is_best ? "**" : "", entry.figure,
                     entry.marks.empty() ? "" : "<sup>" + entry.marks + "</sup>",
                     entry.detail.empty() ? "" : " " + entry.detail);
}

std::string paper_markdown(const PaperTable& table) {
  std::string text = fmt::format("{}\n\n| {} |", for_markdown(table.title), for_markdown(table.along));
  std::string rule = "|---|";
  for (const PaperTable::Scenario& scenario : table.scenarios) {
    std::vector<std::string> values;
    for (std::size_t key = 0; key < table.keys.size(); ++key) {
      if (!scenario.values[key].empty()) values.push_back(for_markdown(table.keys[key] + " " + scenario.values[key]));
    }
    text += fmt::format(" {}{} |", fmt::join(values, ", "), table.keys.empty() ? "mean" : "");
    rule += "--:|";
  }
  text += "\n" + rule + "\n";
  for (std::size_t side = 0; side < table.sides.size(); ++side) {
    text += fmt::format("| {} |", for_markdown(table.sides[side]));
    for (const auto& scenario : table.scenarios) text += fmt::format(" {} |", markdown_entry(scenario.entries[side]));
    text += '\n';
  }
  text += '\n';
  for (const std::string& note : table.notes) text += "- " + for_markdown(note) + "\n";
  return text;
}

std::size_t longest_of(const std::vector<std::string>& texts) {
  std::size_t longest = 0;
  for (const std::string& text : texts) longest = std::max(longest, text.size());
  return longest;
}

/// Blocks that fit the 345 points of a plain article's line: whole groups of the first key, or else even parts.
std::vector<PaperBlock> blocks_of(const PaperTable& table) {
  constexpr double line_points = 345;
  constexpr double padding = 6;
  constexpr double per_letter = 4.3;
  constexpr double per_small_digit = 3.5;
  const auto width = [](std::size_t letters, double each) { return padding + each * static_cast<double>(letters); };
  double column = 0;
  for (const PaperTable::Scenario& scenario : table.scenarios) {
    column = std::max(column, width(longest_of(scenario.values), per_letter));
    for (const PaperTable::Entry& entry : scenario.entries) {
      column = std::max({column, width(entry.figure.size() + entry.marks.size(), per_letter),
                         width(entry.detail.size(), per_small_digit)});
    }
  }
  const double names =
      width(std::max({longest_of(table.sides), longest_of(table.keys), table.along.size()}), per_letter);
  const auto most = static_cast<std::size_t>(std::max(1.0, (line_points - names) / column));
  std::vector<PaperBlock> blocks;
  for (PaperBlock rest = table.scenarios; !rest.empty(); rest = rest.subspan(blocks.back().size())) {
    const std::size_t needed = (rest.size() + most - 1) / most;
    std::size_t size = std::min(most, rest.size());
    while (size > 0 && size < rest.size() && rest[size - 1].values.front() == rest[size].values.front()) --size;
    const bool ends_a_group = size > 0 && table.keys.size() > 1;
    blocks.push_back(rest.first(ends_a_group ? size : (rest.size() + needed - 1) / needed));
  }
  return blocks;
}

/// A row for each key, in which neighbours that agree so far share a heading.
std::string latex_headings(const PaperTable& table, PaperBlock block) {
  if (table.keys.empty()) return for_latex(table.along) + " & mean \\\\\n";
  std::string text;
  for (std::size_t key = 0; key < table.keys.size(); ++key) {
    text += for_latex(table.keys[key]);
    const bool has_groups = key + 1 < table.keys.size();
    for (auto first = block.begin(); first != block.end();) {
      const auto shared = std::span(first->values).first(key + 1);
      const auto end = std::find_if(first, block.end(), [&](const PaperTable::Scenario& other) {
        return !std::ranges::equal(shared, std::span(other.values).first(key + 1));
      });
      text += fmt::format(" & \\multicolumn{{{0}}}{{c}}{{{1}{2}{1}}}", end - first, has_groups ? "\\dotfill{}" : "",
                          for_latex(shared.back()));
      first = end;
    }
    text += " \\\\\n";
  }
  return text;
}

/// Each side has a line of figures, and a smaller one of their details.
std::string latex_tabular(const PaperTable& table, PaperBlock block) {
  std::string text = fmt::format("\\begin{{tabular}}{{l{}}}\n\\hline\n{}\\hline\n", std::string(block.size(), 'c'),
                                 latex_headings(table, block));
  for (std::size_t side = 0; side < table.sides.size(); ++side) {
    text += for_latex(table.sides[side]);
    std::string details;
    bool has_details = false;
    for (const PaperTable::Scenario& scenario : block) {
      const PaperTable::Entry& entry = scenario.entries[side];
      text += " & " + (entry.is_best ? "\\textbf{" + for_latex(entry.figure) + "}" : for_latex(entry.figure));
      if (!entry.marks.empty()) text += "\\textsuperscript{" + entry.marks + "}";
      details += " & {\\scriptsize " + for_latex(entry.detail) + "}";
      has_details = has_details || !entry.detail.empty();
    }
    text += has_details ? " \\\\[-3pt]\n" + details + " \\\\\n" : " \\\\\n";
  }
  return text + "\\hline\n\\end{tabular}\\par\\smallskip\n";
}

/// Blocks that would overrun a page go to a further table of the same number.
std::string paper_latex(const PaperTable& table) {
  constexpr std::size_t most_lines = 40;
  const std::size_t block_lines = 2 * table.sides.size() + table.keys.size() + 1;
  const std::size_t blocks_a_page = std::max<std::size_t>(most_lines / block_lines, 1);
  const std::vector<PaperBlock> blocks = blocks_of(table);
  std::string text;
  for (std::size_t place = 0; place < blocks.size(); ++place) {
    if (place % blocks_a_page == 0) {
      text += fmt::format(
          "{}\\begin{{table}}\n\\centering\\footnotesize\\setlength{{\\tabcolsep}}{{3pt}}\\renewcommand{{"
          "\\arraystretch}}{{1.2}}\n\\caption{{{}{}}}"
          "\\smallskip\n",
          place > 0 ? "\\end{table}\n\\addtocounter{table}{-1}\n" : "", for_latex(table.title),
          place > 0 ? " Continued." : "");
    }
    text += latex_tabular(table, blocks[place]);
  }
  text += "\\raggedright\n";
  for (const std::string& note : table.notes) text += for_latex(note) + "\n";
  return text + "\\end{table}\n";
}

}  // namespace

std::string to_text(const PaperTable& table, Format format) {
  return format == Format::latex ? paper_latex(table) : paper_markdown(table);
}

}  // namespace farm::analysis
