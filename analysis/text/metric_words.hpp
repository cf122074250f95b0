#pragma once

#include <string>

#include "analysis/statistics/cells.hpp"

namespace farm::analysis {

/// A metric's name as a singular noun: "mean wait" for `wait_mean`, "number of restarts" for `restarts`.
std::string in_words(const ColumnInfo& metric);

}  // namespace farm::analysis
