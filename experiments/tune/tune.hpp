#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "experiments/runner/sweep/sweep.hpp"
#include "experiments/tune/figures.hpp"
#include "experiments/tune/tuning.hpp"

namespace farm::experiments {

/// What the search chose, and how that fared on the held-out replications.
struct TuningResult {
  Point best;  ///< Empty for the spec as it stands, if no point has its settings.
  bool is_unchanged = false;
  std::size_t candidates = 0;
  int runs = 0;                    ///< Of the search.
  std::vector<LimitCheck> limits;  ///< In the goal's order.
  std::size_t failed = 0;          ///< Runs of the verdict.
  std::vector<std::string> notes;
};

/// The store of the search's runs. Only its journal is ever written.
std::filesystem::path search_store_path(const std::filesystem::path& output);

/// Searches, and writes the held-out runs of the variants `current` and `tuned` to the output.
///
/// The search's journal stays until then, so the same call resumes after Interrupted or any other fault.
TuningResult tune(const Tuning& tuning, const SweepOptions& options);

}  // namespace farm::experiments
