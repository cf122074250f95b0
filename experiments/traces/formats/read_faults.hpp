#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "engine/model/units.hpp"
#include "experiments/traces/table/read_options.hpp"

namespace farm::experiments {

struct LoggedFault {
  std::string node;
  std::optional<int> device;
  SimTime start{};
  SimTime duration{};
};

struct FaultLog {
  std::vector<LoggedFault> faults;
  bool has_dates = false;  ///< The starts count from 1970.
};

/// Reads a table with `node`, `start`, `end` or `duration`, and perhaps `device`; or the JSON events of the InfiniteHBD
/// trace. Throws InputError, with its file and line, for anything else.
FaultLog read_faults(const std::filesystem::path& file, const ReadOptions& options = {});

}  // namespace farm::experiments
