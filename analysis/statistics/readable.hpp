#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "analysis/statistics/estimate.hpp"

// Numbers as people read them. A NaN is "-".
namespace farm::analysis {

/// Three significant digits, or all those before the point: "0.0123", "12.3", "12,345".
std::string readable(double number);
/// In the unit that suits its size: "12.3 min", "71.2%", "4.56 kWh". `units` are a results file's.
std::string readable(double amount, std::string_view units);
/// With its interval, if it has one, in the same unit: "12.3 min [10.1, 15.2]". A narrow one gets more digits.
std::string readable(const Estimate& estimate, std::string_view units);
/// The same with signs, and for a share in percentage points: "+1.20 pp [+0.80, +1.60]".
std::string readable_difference(const Estimate& difference, std::string_view units);
/// "0.012" or "<0.001"; empty for a NaN.
std::string readable_p(double p);

/// "1 run", "2,000 runs".
std::string counted(std::int64_t count, std::string_view noun);

}  // namespace farm::analysis
