#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "analysis/results/results_file.hpp"

namespace farm::experiments {

/// Sorted numbers as Slurm and people write them: "0-3,7".
std::string as_ranges(const std::vector<int>& numbers);

/// Checks that the files are all the shards of one sweep, and gives the provenance of the whole.
/// Throws InputError, naming those that are missing, repeated, unfinished or foreign.
analysis::Provenance check_shards(const std::vector<std::filesystem::path>& files);

}  // namespace farm::experiments
