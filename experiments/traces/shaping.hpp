#pragma once

#include <vector>

#include "engine/workload/inputs/trace.hpp"
#include "experiments/traces/read.hpp"

namespace farm::experiments::traces {

/// Ties keep the order of their rows.
void sort_by_arrival(std::vector<Submission>& jobs);

/// Cuts the trace to its window, and then scales it. Throws InputError if no job is left.
void shape(Trace& trace, const Shaping& shaping);

}  // namespace farm::experiments::traces
