#pragma once

#include <set>
#include <string>
#include <vector>

#include "experiments/spec/plan.hpp"

namespace farm::experiments {

/// Works out what a study is about, for a spec without `metrics`.
class MainMetrics {
 public:
  void add(const Scenario& scenario);

  /// The main one first, and the mode's own last, from the study's first cell. Empty if the mode's own is all.
  std::vector<std::string> of(const Cell& cell) const;

 private:
  // A metric that only some scenarios measure cannot compare them all.
  bool all_have_owners_ = true;
  bool all_have_power_ = true;
  bool all_lose_work_ = true;
  bool run_times_vary_ = false;
  std::set<std::string> models_;  ///< Of the scenarios in which models have speeds.
};

}  // namespace farm::experiments
