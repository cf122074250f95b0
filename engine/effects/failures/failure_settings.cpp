#include "engine/effects/failures/failure_settings.hpp"

#include <algorithm>

namespace farm {

SimTime FaultTrace::span() const {
  if (faults.empty()) return {};
  const auto [first, last] = std::ranges::minmax_element(faults, {}, &Outage::start);
  return last->start - first->start;
}

Distribution FailureSettings::measured_repair_times() {
  constexpr double day = 86'400;
  return Quantiles{.points = {{0, 0},
                              {0.1, 0.0094 * day},
                              {0.25, 0.0855 * day},
                              {0.5, 0.8506 * day},
                              {0.75, 3.168 * day},
                              {0.9, 13.51 * day},
                              {0.95, 30.74 * day},
                              {0.99, 74.28 * day},
                              {1, 131 * day}},
                   .mean = 5.535 * day};
}

}  // namespace farm
