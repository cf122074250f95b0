#pragma once

#include <string_view>
#include <vector>

#include "policies/api/registry.hpp"

namespace farm::policies {

/// Parts that `farm list policies` and the manual show under one heading. The list has the first line of each part's
/// summary; `farm list policies NAME` and the manual have all of it.
struct PartGroup {
  std::string_view title;
  std::string_view about;
  std::vector<Part> parts;
};

/// farm's own parts, each in one group.
std::vector<PartGroup> built_in_groups();

}  // namespace farm::policies
