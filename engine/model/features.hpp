#pragma once

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace farm {

inline std::string_view take_constraint_word(std::string_view& text) {
  const std::string_view word = text.substr(0, std::max<std::size_t>(1, text.find_first_of("&|,()[] ")));
  text.remove_prefix(word.size());
  return word;
}

/// Takes an expression from the front of `text`, up to its closing bracket, and says whether the sorted features meet
/// it. As in Slurm, `&` and `|` bind equally, from the left. Counted terms, as in "[a*2&(b&c)*1]", are each about some
/// of a job's nodes, so a node need meet only one of them, and none unless `counts_bind`.
inline bool take_constraint(const std::vector<std::string>& features, std::string_view& text, bool counts_bind,
                            int depth) {
  constexpr int deepest = 32;
  bool is_met = true;
  bool follows_count = false;
  char join = '&';
  while (!text.empty()) {
    const std::string_view word = take_constraint_word(text);
    if (word == ")" || word == "]") break;
    if (word == "&" || word == "|" || word == ",") {
      join = word.front();
    } else if (word != " ") {
      const std::string_view name = word.substr(0, word.find('*'));
      bool operand = (word == "(" || word == "[") && depth < deepest
                         ? take_constraint(features, text, counts_bind, depth + 1)
                         : name.empty() || std::binary_search(features.begin(), features.end(), name);
      const bool is_counted = name != word || text.starts_with('*');
      if (text.starts_with('*')) take_constraint_word(text);
      if (is_counted && !counts_bind) operand = true;
      is_met = join == '|' || (is_counted && follows_count) ? is_met || operand : is_met && operand;
      follows_count = is_counted;
    }
  }
  return is_met;
}

/// The sum of a constraint's counts: 3 for "[a*2&b*1]".
inline std::int64_t counted_nodes(std::string_view constraint) {
  std::int64_t sum = 0;
  for (std::size_t place = 0; place < constraint.size(); ++place) {
    if (constraint[place] != '*') continue;
    int count = 0;
    std::from_chars(constraint.data() + place + 1, constraint.data() + constraint.size(), count);
    sum += count;
  }
  return sum;
}

/// Whether a node with these features, sorted, may serve a job on so many nodes with a constraint such as "ib&(a|b)".
inline bool meets_constraint(const std::vector<std::string>& features, std::string_view constraint, int nodes) {
  const bool counts_bind = nodes <= counted_nodes(constraint);
  return take_constraint(features, constraint, counts_bind, 0);
}

}  // namespace farm
