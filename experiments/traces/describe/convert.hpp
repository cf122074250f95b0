#pragma once

#include <functional>
#include <string_view>

#include "engine/workload/inputs/trace.hpp"

namespace farm::experiments::traces {

/// Gives `write` the trace as farm's own CSV, piece by piece, with only the columns that some job has a value in.
/// Reading it back gives the same jobs.
void write_trace_csv(const Trace& trace, const std::function<void(std::string_view)>& write);

}  // namespace farm::experiments::traces
