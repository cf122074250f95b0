#pragma once

#include <string>
#include <vector>

#include "analysis/statistics/comparison.hpp"

namespace farm::analysis {

/// A comparison in plain sentences, which claim only what its verdicts and stars do.
struct Conclusions {
  /// How one value of the compared key fares against the baseline.
  struct Entry {
    std::string label;
    std::string amount;  ///< The range of its means.
    std::string text;
  };

  std::string headline;
  std::string detail = {};               ///< Who wins or ties where, by how much, and at what price.
  std::vector<std::string> prices = {};  ///< The guard metrics that the detail speaks of.
  std::vector<Entry> entries = {};
};

Conclusions conclusions_from(const Comparison& comparison);
/// The headline and its detail, as one paragraph.
std::string conclusion_in_brief(const Comparison& comparison);

}  // namespace farm::analysis
