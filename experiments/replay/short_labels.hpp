#pragma once

#include "analysis/results/run_table.hpp"
#include "experiments/spec/document/value.hpp"

namespace farm::experiments {

/// Where an axis has long values that were written as maps or lists, labels each by what tells it from the others:
/// "slurm depth=10", not the policy with all its options.
void shorten_labels(analysis::Column& axis);

/// A file stores swept durations as seconds. If the spec's `swept` values are durations, gives the axis its unit, and
/// labels such as "30min".
void label_durations(analysis::Column& axis, const Value& swept);

}  // namespace farm::experiments
