#include "experiments/text/strings.hpp"

#include <fmt/format.h>

namespace farm::experiments {

std::string in_quotes(std::string_view text) {
  constexpr std::size_t longest = 120;
  return fmt::format("{:?}{}", text.substr(0, longest), text.size() > longest ? "..." : "");
}

}  // namespace farm::experiments
