#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "engine/effects/grid/owner.hpp"

namespace farm::experiments {

/// The loads, in percent, from which a processor counts as busy.
struct BusyLoads {
  double cpu = 25;
  double gpu = 10;
};

/// What desktops' owners did, as sampled by a collector.
struct ActivityLog {
  std::vector<std::string> names;   ///< Of the hosts, sorted.
  std::vector<grid::Habits> hosts;  ///< Each is a log from the host's first row. It is off where rows are missing.
  SimTime period{};                 ///< The usual time between rows, of the host where that is longest.
  std::int64_t samples = 0;
  std::vector<std::string> notes;  ///< What the reader assumed or left aside.
};

/// Rows may come in any order. Throws InputError, with the file and line where there is one.
ActivityLog read_activity_log(const std::filesystem::path& file, const BusyLoads& busy);

/// Says so if the log is too coarse to show all gaps that last `wait`; otherwise empty.
std::string coarseness_note(const ActivityLog& log, SimTime wait);

}  // namespace farm::experiments
