#pragma once

#include <optional>

#include "analysis/statistics/findings.hpp"

namespace farm::analysis {

/// Names the swept keys whose values all gave the same schedules and metrics, replication by replication.
std::optional<Finding> keys_without_effect(const Cells& cells, const CellList& chosen);

}  // namespace farm::analysis
