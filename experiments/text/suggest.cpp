#include "experiments/text/suggest.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

#include "experiments/text/strings.hpp"

namespace farm::experiments {
namespace {

/// The fewest letters to add, drop, change or swap with a neighbour, ignoring case.
std::size_t edit_distance(std::string_view one, std::string_view other) {
  const auto same = [](char a, char b) { return lower_case(a) == lower_case(b); };
  std::vector<std::size_t> older(other.size() + 1);
  std::vector<std::size_t> last(other.size() + 1);
  std::vector<std::size_t> row(other.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (std::size_t i = 1; i <= one.size(); ++i) {
    older.swap(last);
    last.swap(row);
    row[0] = i;
    for (std::size_t j = 1; j <= other.size(); ++j) {
      row[j] = std::min({last[j] + 1, row[j - 1] + 1, last[j - 1] + (same(one[i - 1], other[j - 1]) ? 0 : 1)});
      const bool swapped = i > 1 && j > 1 && same(one[i - 1], other[j - 2]) && same(one[i - 2], other[j - 1]);
      if (swapped) row[j] = std::min(row[j], older[j - 2] + 1);
    }
  }
  return row.back();
}

}  // namespace

const std::string* nearest_name(std::string_view unknown, const std::vector<std::string>& known) {
  constexpr std::size_t longest_name = 200;
  unknown = unknown.substr(0, longest_name);
  const std::string* nearest = nullptr;
  std::size_t least = unknown.size() / 3 + 2;
  for (const std::string& name : known) {
    const std::size_t distance = edit_distance(unknown, std::string_view(name).substr(0, longest_name));
    if (distance < least) {
      least = distance;
      nearest = &name;
    }
  }
  return nearest;
}

std::string suggest(std::string_view unknown, const std::vector<std::string>& known) {
  constexpr std::size_t most_listed = 40;
  if (const std::string* nearest = nearest_name(unknown, known)) return fmt::format("did you mean \"{}\"?", *nearest);
  if (known.empty()) return "there are none to choose from";
  const std::size_t listed = std::min(known.size(), most_listed);
  return fmt::format("choose from: {}{}", fmt::join(known.begin(), known.begin() + listed, ", "),
                     listed < known.size() ? ", ..." : "");
}

}  // namespace farm::experiments
