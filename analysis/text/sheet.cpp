#include "analysis/text/sheet.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "analysis/results/csv.hpp"

namespace farm::analysis {
namespace {

struct CsvOf {
  std::string operator()(const std::string& text) const { return csv_field(text); }
  std::string operator()(double number) const { return csv_field(number); }
  std::string operator()(int number) const { return std::to_string(number); }
  std::string operator()(bool flag) const { return flag ? "true" : "false"; }
};

std::string sheet_as_csv(const Sheet& sheet) {
  std::string text;
  for (const std::string& name : sheet.names) text += csv_field(name) + ',';
  text.back() = '\n';
  for (const auto& row : sheet.rows) {
    for (const Sheet::Value& value : row) text += std::visit(CsvOf(), value) + ',';
    text.back() = '\n';
  }
  return text;
}

/// A row to a line.
std::string sheet_as_json(const Sheet& sheet) {
  using Json = nlohmann::ordered_json;
  const auto dump = [](const Json& json) { return json.dump(-1, ' ', false, Json::error_handler_t::replace); };
  std::vector<std::string> lines;
  for (const auto& row : sheet.rows) {
    Json object;
    for (std::size_t column = 0; column < row.size(); ++column) {
      std::visit([&](const auto& value) { object[sheet.names[column]] = value; }, row[column]);
    }
    lines.push_back(dump(object));
  }
  Json captions;
  for (const auto& [name, caption] : sheet.captions) {
    captions[name] = {
        {"words", caption.words}, {"unit", caption.unit}, {"unit_size", caption.unit_size}, {"labels", caption.labels}};
  }
  return fmt::format("{{\"rows\": [\n{}\n], \"notes\": {}{}{}}}\n", fmt::join(lines, ",\n"), dump(sheet.notes),
                     sheet.along.empty() ? "" : ", \"along\": " + dump(sheet.along),
                     captions.empty() ? "" : ",\n\"captions\": " + dump(captions));
}

}  // namespace

std::vector<std::string> format_names() { return {"table", "csv", "json", "markdown", "latex"}; }

Format format_named(std::string_view name) {
  const std::vector<std::string> names = format_names();
  return static_cast<Format>(std::find(names.begin(), names.end(), name) - names.begin());
}

void Sheet::insert_key(std::size_t place, const ColumnInfo& key) {
  const bool taken = std::find(names.begin(), names.end(), key.name) != names.end();
  names.insert(names.begin() + static_cast<std::ptrdiff_t>(place), taken ? key.key : key.name);
}

std::string to_text(const Sheet& sheet, Format format) {
  return format == Format::csv ? sheet_as_csv(sheet) : sheet_as_json(sheet);
}

std::string to_text(TextTable table, const std::vector<Finding>& findings, Format format) {
  if (format == Format::table) return to_terminal(table) + to_terminal(findings);
  for (const Finding& finding : findings) table.notes.push_back(finding.fact);
  return format == Format::latex ? to_latex(table) : to_markdown(table);
}

std::string to_terminal(const std::vector<Finding>& findings) {
  std::string text = findings.empty() ? "" : "\n";
  for (const Finding& finding : findings) {
    text += wrapped("- " + finding.fact + (finding.advice.empty() ? "" : " " + finding.advice));
    if (!finding.command.empty()) text += "    " + finding.command + "\n";
  }
  return text;
}

}  // namespace farm::analysis
