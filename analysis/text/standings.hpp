#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "analysis/statistics/comparison.hpp"

// A comparison regrouped for telling: by the compared value, and by who leads. All of it points into the comparison.
namespace farm::analysis {

/// One side in one scenario.
struct Meeting {
  const ComparedScenario* scenario;
  const Side* side;

  /// Another stands in where the study's baseline did not run.
  const Side& baseline() const { return scenario->sides[scenario->baseline]; }
};
using Meetings = std::vector<Meeting>;

/// How one value of the compared key did over all scenarios.
struct Standing {
  std::string label;
  Meetings all = {};
  Meetings leads = {};  ///< Where its mean is best, on any evidence or none.
  /// By verdict, and the baseline that it speaks of.
  std::map<std::pair<Verdict, std::string>, Meetings> verdicts = {};
};

/// In the order of the sweep.
std::vector<Standing> standings_in(const Comparison& comparison);

/// The scenarios in which the same sides could be best.
struct Lead {
  std::vector<std::string> labels;  ///< One wins, and several tie.
  bool rules_out_none = false;
  Meetings meetings = {};  ///< Of the first label.
};

/// The commonest first. Scenarios without evidence are left out.
std::vector<Lead> leads_in(const Comparison& comparison);

}  // namespace farm::analysis
