#pragma once

#include <string>
#include <vector>

#include "analysis/statistics/comparison.hpp"
#include "analysis/text/sheet.hpp"

namespace farm::analysis {

/// The comparisons of one question, for people or for programs.
std::string to_text(const Cells& cells, const std::vector<Comparison>& comparisons, Format format);

}  // namespace farm::analysis
