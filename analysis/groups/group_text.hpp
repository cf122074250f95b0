#pragma once

#include <string>
#include <vector>

#include "analysis/groups/group_changes.hpp"
#include "analysis/text/sheet.hpp"

namespace farm::analysis {

/// A table for each side, with the groups that lose and gain most. CSV and JSON have every group.
std::string to_text(const Cells& cells, const std::vector<GroupComparison>& comparisons,
                    const std::vector<Finding>& findings, Format format);

}  // namespace farm::analysis
