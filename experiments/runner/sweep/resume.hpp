#pragma once

#include <filesystem>
#include <functional>
#include <string>

#include "experiments/runner/store/run_store.hpp"
#include "experiments/runner/sweep/planned_runs.hpp"

namespace farm::experiments {

/// Those of the runs that are not stored in full, which includes those that failed.
std::vector<RunId> missing_runs(const PlannedRuns& planned, std::vector<RunId> runs, const Inventory& stored);

/// The cells that a new results file would hold.
struct KeptCells {
  std::size_t count = 0;
  std::function<std::string(std::size_t)> settings;
  std::function<int(std::size_t)> replications;
};

/// Throws InputError, saying what differs, if `output` holds finished runs that the new file would lack.
void refuse_to_drop_runs(const std::filesystem::path& output, const Inventory& stored, const KeptCells& kept);
void refuse_to_drop_runs(const std::filesystem::path& output, const Inventory& stored, const PlannedRuns& planned);

}  // namespace farm::experiments
