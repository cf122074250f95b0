#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "analysis/statistics/estimate.hpp"

namespace farm::analysis {

/// A log's simulated waits, set against those that it recorded.
struct ModelCheck {
  /// Some of the jobs, or all.
  struct Row {
    std::string by;  ///< "all", "partition", "account", "qos" or "size".
    std::string group;
    int jobs = 0;
    double recorded = no_value;  ///< The mean wait in seconds.
    /// The mean over replications, with the noise band: where a real run's would lie if the model were right.
    Estimate simulated;
    std::string verdict;
    bool is_off = false;
    std::string cause;  ///< The likely one, if it is off.
  };

  std::string subject;             ///< Which runs these are, where there is a choice.
  std::string verdict;             ///< Whole sentences, as are the notes.
  std::vector<std::string> notes;  ///< Where it is off and why, and how to read the figures.
  std::vector<Row> rows;           ///< The first is of all jobs. Within a sort, those that are furthest off come first.
};

}  // namespace farm::analysis
