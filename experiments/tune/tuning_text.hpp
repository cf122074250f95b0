#pragma once

#include <string>

#include "analysis/statistics/comparison.hpp"
#include "experiments/tune/tune.hpp"

namespace farm::experiments {

/// The answer, for people or as JSON. `comparison` is of the held-out runs, by the goal's metric and along `variant`.
std::string tuning_text(const Tuning& tuning, const TuningResult& result, const analysis::Comparison& comparison);
std::string tuning_json(const Tuning& tuning, const TuningResult& result, const analysis::Comparison& comparison);

}  // namespace farm::experiments
