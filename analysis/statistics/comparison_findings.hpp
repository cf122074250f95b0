#pragma once

#include <string>
#include <vector>

#include "analysis/statistics/comparison.hpp"

namespace farm::analysis {

/// What is notable about a comparison whose sides have their verdicts, and about the runs behind it.
std::vector<Finding> findings_about(const Cells& cells, const Comparison& comparison, const Question& question);

/// The advice for cells that ran once.
Finding one_replication(const Cells& cells, const std::string& run_command);

}  // namespace farm::analysis
