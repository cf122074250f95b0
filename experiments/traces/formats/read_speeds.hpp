#pragma once

#include <filesystem>

#include "engine/effects/elastic/speed_table.hpp"
#include "experiments/traces/table/read_options.hpp"

namespace farm::experiments {

/// Reads a table of `class`, `model`, `gpus` and `speed`, or Gavel's JSON file of throughputs. Throws InputError.
SpeedTable read_speeds(const std::filesystem::path& file, const ReadOptions& options);

}  // namespace farm::experiments
