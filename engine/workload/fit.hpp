#pragma once

#include <array>

#include "engine/workload/inputs/source.hpp"
#include "engine/workload/inputs/trace.hpp"

namespace farm {

/// Where a fitted source states its quantiles.
inline constexpr std::array fitted_probabilities{0.0, 0.1, 0.25, 0.5, 0.75, 0.9, 0.95, 0.99, 0.999, 1.0};

/// A source like the trace, made from its jobs that ask for a GPU, ran, and arrived no earlier than `from`.
///
/// Each common size is a class, and rarer sizes share one for each doubling. A class keeps its jobs' run-time
/// quantiles, mean run time and GPU time. The arrivals keep the daily cycle, the variance of hourly counts, the spread
/// of gaps as far as that allows, and the correlation of successive run times. Numbers have at most four significant
/// digits. Throws InputError if there is no such job.
Source fit_source(const Trace& trace, SimTime from = -never);

}  // namespace farm
