#pragma once

#include <string_view>
#include <vector>

#include "engine/model/run_output.hpp"

namespace farm {

/// Metrics that `farm list metrics` and the manual show under one heading.
struct MetricGroup {
  std::string_view title;
  std::string_view about;  ///< Which runs report them, and the words that their descriptions rely on.
  std::vector<const Quantity*> metrics;
};

/// Every metric that a run can report, each in one group.
std::vector<MetricGroup> metric_groups();

}  // namespace farm
