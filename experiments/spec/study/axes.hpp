#pragma once

#include <span>
#include <vector>

#include "experiments/spec/plan.hpp"
#include "experiments/spec/study/study.hpp"

// The dimensions of a study that get a column of their own in the table of runs.
namespace farm::experiments {

std::vector<Axis> axes_of(const Study& study);

/// From a coordinate for each dimension, those of the axes.
std::vector<int> on_axes(const Study& study, std::span<const int> coordinates);

}  // namespace farm::experiments
