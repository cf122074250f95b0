#include "engine/workload/inputs/source.hpp"

#include <cmath>
#include <numbers>

namespace farm {

Arrivals bursty_arrivals() { return {.burst_size = Exponential{10}, .burst_time = 0.1, .similarity = 0.5}; }

Arrivals daily_arrivals() {
  Arrivals arrivals;
  for (int hour = 0; hour < 24; ++hour) {
    arrivals.daily.push_back(1 + 0.5 * std::cos((hour - 14) * std::numbers::pi / 12));
  }
  return arrivals;
}

}  // namespace farm
