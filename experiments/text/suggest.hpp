#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace farm::experiments {

/// The known name that `unknown` most likely misspells; null if none is near.
const std::string* nearest_name(std::string_view unknown, const std::vector<std::string>& known);

/// Advice for an unknown name: `did you mean "x"?` if a known one is near, or else a list of the known ones.
std::string suggest(std::string_view unknown, const std::vector<std::string>& known);

}  // namespace farm::experiments
