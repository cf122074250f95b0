#pragma once

#include "engine/workload/distributions/distribution.hpp"
#include "experiments/spec/document/type.hpp"

namespace farm::experiments {

/// A distribution of amounts of the given type. A lone amount is a constant, and a map from amounts to weights is
/// `empirical`.
Type distribution_type(const Type& amount);
/// From a checked value of such a type, in seconds for durations and MiB for memory.
Distribution read_distribution(const Value& value, Form amount);

/// One name or amount, or a map from several to their weights.
Type weights_type();
Type weights_type(const Type& amount);

}  // namespace farm::experiments
