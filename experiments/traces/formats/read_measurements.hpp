#pragma once

#include <filesystem>
#include <vector>

#include "experiments/traces/table/read_options.hpp"

namespace farm::experiments {

/// The median `value` of each `device` of a table, in order of first appearance. Without that column, each row is a
/// device. Rows with no value are passed over. Every fault in the file is an InputError with its file and line.
std::vector<double> read_measurements(const std::filesystem::path& file, const ReadOptions& options);

/// The median of at least one value.
double median_of(std::vector<double> values);

}  // namespace farm::experiments
