#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

namespace farm {

/// Takes an expression from the front of `text`, up to its closing bracket, and says whether the sorted features meet
/// it. As in Slurm, `&` and `|` bind equally, from the left.
inline bool take_constraint(const std::vector<std::string>& features, std::string_view& text, int depth) {
  constexpr int deepest = 32;
  bool is_met = true;
  char join = '&';
  while (!text.empty()) {
    const std::string_view word = text.substr(0, std::max<std::size_t>(1, text.find_first_of("&|,()[] ")));
    text.remove_prefix(word.size());
    if (word == ")" || word == "]") break;
    if (word == "&" || word == "|" || word == ",") {
      join = word.front();
    } else if (word != " ") {
      const std::string_view name = word.substr(0, word.find('*'));  // "a*2" counts nodes; all must have it here.
      const bool operand = (word == "(" || word == "[") && depth < deepest
                               ? take_constraint(features, text, depth + 1)
                               : name.empty() || std::binary_search(features.begin(), features.end(), name);
      is_met = join == '|' ? is_met || operand : is_met && operand;
    }
  }
  return is_met;
}

/// Whether a node with these features, sorted, meets a constraint such as "ib&(a|b)".
inline bool meets_constraint(const std::vector<std::string>& features, std::string_view constraint) {
  return take_constraint(features, constraint, 0);
}

}  // namespace farm
