#pragma once

#include <span>

#include "experiments/traces/table/job_format.hpp"

namespace farm::experiments::traces {

/// Every kind of job log that farm reads, in the order in which a file is tried against them.
std::span<const JobFormat> job_formats();

}  // namespace farm::experiments::traces
