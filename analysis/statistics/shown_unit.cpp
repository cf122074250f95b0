#include "analysis/statistics/shown_unit.hpp"

#include <array>
#include <cmath>

namespace farm::analysis {
namespace {

/// Within one stored unit, by rising size.
constexpr std::array<ShownUnit, 14> shown_units{{{"s", " s", 1},
                                                 {"s", " min", 60, 120},
                                                 {"s", " h", 3600, 7200},
                                                 {"s", " d", 86400, 172800},
                                                 {"share", "%", 0.01},
                                                 {"points", " pp", 0.01},
                                                 {"jobs/s", " jobs/h", 1.0 / 3600},
                                                 {"J", " J", 1},
                                                 {"J", " Wh", 3.6e3, 3.6e3},
                                                 {"J", " kWh", 3.6e6, 3.6e6},
                                                 {"J", " MWh", 3.6e9, 3.6e9},
                                                 {"W", " W", 1},
                                                 {"W", " kW", 1e3, 1e3},
                                                 {"W", " MW", 1e6, 1e6}}};

}  // namespace

ShownUnit unit_for(double amount, std::string_view units) {
  ShownUnit chosen{units, "", 1};
  for (const ShownUnit& unit : shown_units) {
    if (unit.stored == units && std::abs(amount) >= unit.from) chosen = unit;
  }
  return chosen;
}

}  // namespace farm::analysis
