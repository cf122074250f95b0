#pragma once

#include <string>
#include <vector>

namespace farm {

class Scenario;

/// For the user: settings of hardware, grids and power that do nothing, or less than one would think.
std::vector<std::string> notes_on_effects(const Scenario& scenario);

}  // namespace farm
