#include "analysis/text/escapes.hpp"

#include <algorithm>

namespace farm::analysis {
namespace {

bool is_control(unsigned char letter) { return letter < ' ' || letter == 0x7F; }

}  // namespace

std::string for_terminal(std::string_view text) {
  std::string plain(text);
  std::replace_if(plain.begin(), plain.end(), is_control, ' ');
  return plain;
}

std::string for_markdown(std::string_view text) {
  std::string escaped;
  const std::string plain = for_terminal(text);
  for (std::size_t i = 0; i < plain.size(); ++i) {
    const bool opens_link = plain[i] == '(' && i > 0 && plain[i - 1] == ']';
    if (opens_link || std::string_view("\\`*_<>|&~$").find(plain[i]) != std::string_view::npos) escaped += '\\';
    escaped += plain[i];
  }
  return escaped;
}

std::string for_latex(std::string_view text) {
  std::string escaped;
  const std::string plain = for_terminal(text);
  for (std::size_t i = 0; i < plain.size(); ++i) {
    const char letter = plain[i];
    const bool starts_word = i == 0 || plain[i - 1] == ' ' || plain[i - 1] == '[';
    const bool is_minus = letter == '-' && starts_word && plain[i + 1] >= '0' && plain[i + 1] <= '9';
    if (is_minus || letter == '<' || letter == '>' || letter == '|' || letter == '*') {
      escaped += {'$', letter, '$'};
    } else if (std::string_view("#$%&_{}").find(letter) != std::string_view::npos) {
      escaped += {'\\', letter};
    } else if (letter == '\\') {
      escaped += "\\textbackslash{}";
    } else if (letter == '`') {
      escaped += "\\textasciigrave{}";
    } else if (letter == '-' && plain[i + 1] == '-') {
      escaped += "-{}";  // Two in a row would become a dash.
    } else if (letter == '~' || letter == '^') {
      escaped += {'\\', letter, '{', '}'};
    } else {
      escaped += letter == '[' && i == 0 ? "{[}" : std::string(1, letter);  // After \\ it would open an argument.
    }
  }
  return escaped;
}

}  // namespace farm::analysis
