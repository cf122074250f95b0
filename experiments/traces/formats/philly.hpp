#pragma once

#include "experiments/traces/table/table.hpp"

namespace farm::experiments::traces {

/// If the file is a JSON array, takes it for Philly's job log and replaces its text with a table of one row a job.
/// A job's run time is the sum of its finished attempts, and its GPUs are those of the first attempt that has any.
void flatten_philly_log(Table& table);

}  // namespace farm::experiments::traces
