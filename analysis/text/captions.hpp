#pragma once

#include <string>

#include "analysis/statistics/comparison.hpp"
#include "analysis/text/sheet.hpp"

// The words and units of a paper's tables, which the Python package also puts on the axes of its figures.
namespace farm::analysis {

/// Of the compared metric, in the one unit that suits the median of its means.
Sheet::Caption caption_of(const Comparison& comparison);
/// Of a swept key, in the unit that the file stores.
Sheet::Caption caption_of(const Column& axis);

}  // namespace farm::analysis
