#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "analysis/statistics/estimate.hpp"
#include "engine/kernel/policy.hpp"
#include "experiments/forecast/outset.hpp"

namespace farm::experiments {

/// With fewer, the earliest and the latest start would not span an 80% range.
inline constexpr int fewest_futures = 10;

struct LikelyStart {
  const LiveJob* job = nullptr;
  /// Its 10th, 50th and 90th percentile in seconds from the snapshot. NaN where there is none.
  std::array<double, 3> seconds{analysis::no_value, analysis::no_value, analysis::no_value};
  std::string obstacle;  ///< Why there is none.
};

struct Forecast {
  std::vector<LikelyStart> starts;  ///< The soonest first.
  int futures = 0;
  double horizon = 0;  ///< In seconds. No later arrival was drawn, so starts after this may really be later.
  std::vector<std::string> notes;
};

struct ForecastOptions {
  std::vector<std::int32_t> jobs;  ///< The waiting jobs to ask about, by their places in the snapshot.
  std::optional<int> futures;      ///< By default fewer for a longer queue.
  std::uint64_t seed = 1;
};

/// Simulates futures of a snapshot, each until those jobs have started.
Forecast forecast_starts(const Outset& outset, const Snapshot& snapshot, const PolicyFactory& make_policy,
                         const ForecastOptions& options);

}  // namespace farm::experiments
