#pragma once

#include <string>
#include <vector>

#include "analysis/owners/estimator.hpp"
#include "experiments/traces/formats/activity_log.hpp"

namespace farm::experiments {

/// A state of the model of all hosts, in a spec's terms.
struct FittedState {
  std::string name;
  std::string length;  ///< Its keys `length` and `longest`.
  double visits = 0;
  double time_share = 0;
  double mean_seconds = 0;
  double noise = 0;  ///< The share of its samples that look like another state.
};

struct OwnerFit {
  std::string model_text;  ///< A model file, with a model for all hosts and, if there is room, one for each.
  std::vector<FittedState> states;
  std::vector<analysis::HeldOut> held_out;
  std::vector<std::string> notes;
};

/// Estimates hidden semi-Markov models of a log's owners.
OwnerFit fit_owners(const ActivityLog& log);

}  // namespace farm::experiments
