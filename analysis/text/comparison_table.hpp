#pragma once

#include "analysis/statistics/comparison.hpp"
#include "analysis/text/text_table.hpp"

namespace farm::analysis {

/// A row for each side, and notes on the method. The findings are left to the caller, who knows the audience.
TextTable table_of(const Comparison& comparison);

/// The same for a summary: without the tests, but with the means of `others`.
TextTable brief_table_of(const Cells& cells, const Comparison& comparison, const std::vector<const Column*>& others,
                         std::size_t most_caveats);
/// The same over all scenarios: a row for each side and verdict, with ranges in place of figures.
TextTable digest_of(const Cells& cells, const Comparison& comparison, const std::vector<const Column*>& others,
                    std::size_t most_caveats);

/// What stands in place of a saturated cell's wait: "capacity 0.712".
std::string capacity_text(const CellRuns& cell);

}  // namespace farm::analysis
