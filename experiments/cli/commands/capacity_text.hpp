#pragma once

#include <string>
#include <vector>

#include "analysis/text/sheet.hpp"
#include "experiments/runner/capacity/capacity_search.hpp"

namespace farm::experiments {

struct SearchedCell {
  const Cell* cell;
  CapacityAnswer answer;
};

/// The answers of `farm capacity`. `axes` are the places of the plan's axes that tell the cells apart.
std::string capacity_text(const Plan& plan, const std::vector<std::size_t>& axes, const CapacityQuestion& question,
                          const std::vector<SearchedCell>& cells, analysis::Format format);

}  // namespace farm::experiments
