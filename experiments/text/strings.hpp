#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

namespace farm::experiments {

[[gnu::always_inline]] constexpr bool is_blank(char letter) {
  return letter <= ' ' && (letter == ' ' || letter == '\t' || letter == '\r' || letter == '\n');
}
constexpr bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }
constexpr char lower_case(char letter) {
  return letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
}

[[gnu::always_inline]] constexpr std::string_view trimmed(std::string_view text) {
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

constexpr bool same_but_for_case(std::string_view one, std::string_view other) {
  return std::equal(one.begin(), one.end(), other.begin(), other.end(),
                    [](char a, char b) { return lower_case(a) == lower_case(b); });
}

constexpr bool holds_only(std::string_view text, std::string_view letters) {
  return text.find_first_not_of(letters) == std::string_view::npos;
}

/// Takes the text up to the first `separator`, and leaves what follows that.
constexpr std::string_view take_until(std::string_view& text, char separator) {
  const std::string_view part = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(text.size(), part.size() + 1));
  return part;
}

/// The parts between separators, trimmed, without the empty ones.
inline std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> parts;
  while (!text.empty()) {
    if (const auto part = trimmed(take_until(text, separator)); !part.empty()) parts.emplace_back(part);
  }
  return parts;
}

/// The distinct names in a list such as "A100|H100" or "A100, H100", sorted.
inline std::vector<std::string> split_list(std::string_view text) {
  std::string list(text);
  std::ranges::replace_if(
      list, [](char letter) { return letter == ',' || letter == ';'; }, '|');
  std::vector<std::string> names = split(list, '|');
  std::ranges::sort(names);
  names.erase(std::unique(names.begin(), names.end()), names.end());
  return names;
}

/// A user's text for a message: in quotes, cut short if long, and with escapes for what cannot be seen.
std::string in_quotes(std::string_view text);

}  // namespace farm::experiments
