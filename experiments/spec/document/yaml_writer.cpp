#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "experiments/spec/document/yaml.hpp"

namespace farm::experiments {
namespace {

/// Bare if it reads back the same anywhere in a document, or else in quotes.
std::string scalar_text(std::string_view text) {
  const auto is_safe = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || std::string_view("_-+./").find(letter) != std::string_view::npos;
  };
  const bool is_special = text.empty() || text == "-" || text == "null" || text == "Null" || text == "NULL";
  if (!is_special && std::ranges::all_of(text, is_safe)) return std::string(text);
  std::string written = "\"";
  for (const unsigned char letter : text) {
    if (letter == '"' || letter == '\\') written += '\\';
    written += letter < ' ' ? fmt::format("\\x{:02x}", letter) : std::string(1, static_cast<char>(letter));
  }
  return written + '"';
}

void write_block(const Value& value, std::size_t indent, std::string& text) {
  constexpr std::size_t widest = 100;
  for (const Entry& entry : value.entries()) {
    const std::string start = std::string(indent, ' ') + (value.is_map() ? scalar_text(entry.name) + ":" : "-");
    const std::string flow = flow_text(entry.value);
    const bool is_section = indent == 0 && entry.value.is_map();
    if (entry.value.entries().empty() || (!is_section && start.size() + flow.size() < widest)) {
      text += fmt::format("{} {}\n", start, flow);
    } else {
      if (value.is_map()) text += start + "\n";
      const std::size_t first_line = text.size();
      write_block(entry.value, indent + 2, text);
      if (value.is_list()) text[first_line + indent] = '-';
    }
  }
}

}  // namespace

std::string flow_text(const Value& value) {
  if (value.is_text()) return scalar_text(value.text());
  if (!value.is_map() && !value.is_list()) return "null";
  std::string text;
  for (const Entry& entry : value.entries()) {
    if (!text.empty()) text += ", ";
    if (value.is_map()) text += scalar_text(entry.name) + ": ";
    text += flow_text(entry.value);
  }
  return value.is_map() ? "{" + text + "}" : "[" + text + "]";
}

std::string block_text(const Value& map) {
  std::string text;
  write_block(map, 0, text);
  return text;
}

}  // namespace farm::experiments
