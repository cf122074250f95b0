#pragma once

#include <filesystem>
#include <vector>

namespace farm::experiments {

struct MergeOutcome {
  std::size_t runs = 0;
  std::size_t failed = 0;
};

/// Writes the file that the sweep would have given unsharded, and leaves the shards as they are.
///
/// Throws InputError, naming each shard that is missing, repeated, unfinished or foreign, or if `output` holds runs
/// that the shards lack and `overwrite` is off.
MergeOutcome merge_shards(const std::vector<std::filesystem::path>& shards, const std::filesystem::path& output,
                          bool overwrite);

}  // namespace farm::experiments
