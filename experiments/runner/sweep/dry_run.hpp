#pragma once

#include "experiments/runner/sweep/sweep.hpp"

namespace farm::experiments {

/// Prints what running the plan would do and cost, from a few of its runs. Writes no file, and takes under three
/// seconds. Throws InputError where the real command would.
void print_dry_run(const Plan& plan, const SweepOptions& options);

}  // namespace farm::experiments
