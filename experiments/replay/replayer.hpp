#pragma once

#include <filesystem>
#include <memory>
#include <optional>

#include "analysis/report/schedule.hpp"
#include "analysis/results/results_file.hpp"
#include "analysis/statistics/cells.hpp"
#include "engine/model/errors.hpp"
#include "engine/run/simulate.hpp"
#include "experiments/spec/plan.hpp"

namespace farm::experiments {

/// A stored run, ready to be made again on any thread.
struct Replay {
  std::shared_ptr<const Scenario> scenario;
  PolicyFactory make_policy;
  Seed seed;
  std::string fingerprint;  ///< The stored one.

  /// Throws InputError unless the run comes out as it was stored.
  void run(std::vector<Observer*> observers) const;
};

/// Makes stored runs again from their file's spec, and records all that happens in them.
class Replayer {
 public:
  /// All three must outlive this. Without `folder`, inputs are looked for where the runs found them.
  Replayer(const analysis::ResultsFile& file, const analysis::Cells& cells, const policies::Registry& registry,
           std::optional<std::filesystem::path> folder);

  /// The row of a run by its number. Throws InputError if the file has no such run.
  std::size_t row_of(std::string_view number) const;

  /// Throws InputError, which says why, unless the replay is the stored run: by the rules' version, the hashes of the
  /// inputs, and the fingerprint.
  analysis::Schedule replay(std::size_t row);
  /// For other observers. It makes the same checks, but for the fingerprint.
  Replay prepare(std::size_t row);

 private:
  const analysis::Column& column(std::string_view name) const;
  void check_replayable(std::size_t row) const;
  std::vector<std::filesystem::path> likely_folders() const;
  const Cell& planned_cell(std::size_t row);
  InputError mismatch(const Plan& plan) const;

  const analysis::ResultsFile& file_;
  const analysis::Cells& cells_;
  const policies::Registry& registry_;
  std::optional<std::filesystem::path> folder_;
  analysis::Provenance provenance_;
  std::optional<Plan> plan_;
  std::optional<std::pair<double, Replay>> latest_;  ///< With its cell, whose runs share all but the replication.
};

}  // namespace farm::experiments
