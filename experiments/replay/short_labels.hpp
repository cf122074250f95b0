#pragma once

#include "analysis/results/run_table.hpp"

namespace farm::experiments {

/// Where an axis has long values that were written as maps or lists, labels each by what tells it from the others:
/// "slurm depth=10", not the policy with all its options.
void shorten_labels(analysis::Column& axis);

}  // namespace farm::experiments
