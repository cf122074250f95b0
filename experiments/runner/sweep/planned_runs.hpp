#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/results/results_writer.hpp"
#include "experiments/runner/execute/run_request.hpp"
#include "experiments/spec/plan.hpp"

namespace farm::experiments {

/// One replication of a cell of the plan.
struct RunId {
  std::size_t cell = 0;
  int replication = 0;

  auto operator<=>(const RunId&) const = default;
};

inline constexpr int most_shards = 100'000;

/// One of several parts of a sweep, or all of it if `count` is 0.
struct Shard {
  int index = 0;
  int count = 0;

  /// From "I/N". Throws InputError.
  static Shard parse(std::string_view text);
  /// The stem followed by ".shard-I-of-N.h5", or by ".h5" for an unsplit sweep.
  std::string file_name(std::string_view stem) const;
};

/// The shard that gets the item at `position`. Each round of `count` items gives one to every shard, starting at a
/// shard of its own, so that no shard keeps meeting the same slow policy.
int dealt_to(std::size_t position, int count);

/// A plan's runs, their identities, and how they are dealt to shards.
class PlannedRuns {
 public:
  /// The plan must outlive this.
  explicit PlannedRuns(const Plan& plan);

  const Plan& plan() const { return plan_; }
  /// All that shapes a cell's results, as "key = value" lines.
  std::string settings(std::size_t cell) const { return with_rules(plan_.cells[cell].settings); }
  RunKey key(const RunId& run) const { return {hashes_[run.cell], run.replication}; }
  bool records_jobs(const RunId& run) const;
  /// What the runs of a cell have in common.
  Configuration configuration(std::size_t cell) const;
  /// Requests for the runs. They point into `configurations`, which gains an entry for each of their cells.
  std::vector<RunRequest> requests(const std::vector<RunId>& runs,
                                   std::map<std::size_t, Configuration>& configurations) const;

  /// Visits every run with the shard that it goes to. Adding replications moves no run to another shard.
  void deal(int shard_count, const std::function<void(const RunId&, int shard)>& visit) const;
  /// In plan order.
  std::vector<RunId> of(const Shard& shard) const;

  /// Such as "policy=easy load=0.7".
  std::string label(std::size_t cell) const;
  /// The rows of `/cells` for the given cells.
  analysis::CellTable cell_table(const std::vector<std::size_t>& cells) const;
  /// Equal for plans with the same rows in the same order.
  std::string hash() const;
  analysis::Provenance provenance(const Shard& shard) const;

 private:
  const Plan& plan_;
  std::vector<std::uint64_t> hashes_;
};

}  // namespace farm::experiments
