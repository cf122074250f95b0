#pragma once

#include <functional>
#include <string>

#include "analysis/statistics/comparison.hpp"

namespace farm::analysis {

/// What `farm run` prints: one table of means and verdicts by the study's main metric, what `conclude` makes of those
/// verdicts, and findings such as failed runs.
std::string summary(const Cells& cells, const Question& question = {},
                    const std::function<std::string(const Comparison&)>& conclude = {});

}  // namespace farm::analysis
