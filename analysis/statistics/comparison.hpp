#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/statistics/guards.hpp"

namespace farm::analysis {

enum class Verdict : std::uint8_t {
  baseline,
  better,
  worse,
  higher,      ///< For a metric of which neither more nor less is better.
  lower,       ///< Likewise.
  equivalent,  ///< The interval lies within the margin, whatever the test says.
  undecided,
  saturated,
  none,
};

/// Why a side has no verdict, or no ratio.
enum class Obstacle : std::uint8_t {
  none,
  no_pairs,
  one_replication,
  different_jobs,
  saturated_baseline,
  more_kills,
  fewer_kills
};

/// A killed job ends early and frees its GPUs, which flatters most metrics. This share of the jobs does not move them.
inline constexpr double tolerated_kills = 0.01;

std::string_view name_of(Verdict verdict);
std::string_view name_of(Obstacle obstacle);

/// One cell against its baseline. What is withheld or does not apply is NaN.
struct Side {
  const CellRuns* cell = nullptr;
  std::string label;  ///< Its value along the compared key.
  Estimate mean;      ///< Over the replications that it shares with the baseline.
  Contrast contrast;  ///< Of the baseline itself, only `n` and the means.
  double p_adjusted = no_value;
  Verdict verdict = Verdict::none;
  Obstacle obstacle = Obstacle::none;
  bool could_be_best = false;            ///< The truly best side is among those marked, with 95% confidence.
  bool too_short = false;                ///< See `Contrast::ratios_disagree`.
  std::vector<GuardChange> losses = {};  ///< On the guard metrics, largest first.
  std::vector<GuardChange> gains = {};

  /// What speaks against the verdict: the gains of a side that is worse, and the losses of any other.
  const std::vector<GuardChange>& caveats() const { return verdict == Verdict::worse ? gains : losses; }
};

struct ComparedScenario {
  std::vector<std::string> values;  ///< One for each of `Comparison::keys`.
  std::vector<Side> sides;
  std::size_t baseline = 0;
};

/// One metric in every scenario: the family of tests that Holm's correction covers. It points into its `Cells`.
struct Comparison {
  ColumnInfo metric;
  ColumnInfo along;
  std::vector<ColumnInfo> keys;
  std::string baseline;
  double margin = 0;
  std::vector<ComparedScenario> scenarios;
  int tests = 0;
  double pairing_gain = no_value;  ///< The median over the tests.
  std::vector<Finding> findings;

  /// Whether any scenario has two sides.
  bool compares() const;
};

/// What all metrics of one question share. The cells must outlive it.
class Comparer {
 public:
  /// Throws BadInput or UnknownName.
  Comparer(const Cells& cells, Question question);

  const Lineup& lineup() const { return lineup_; }
  /// From any thread. Throws BadInput or UnknownName.
  Comparison by(std::string_view metric) const;

 private:
  const Cells& cells_;
  Question question_;
  Lineup lineup_;
  GuardChanges guard_changes_;
};

/// One comparison for each metric of the question. Throws BadInput or UnknownName.
std::vector<Comparison> compare(const Cells& cells, const Question& question);

/// Each finding of the comparisons, once.
std::vector<Finding> all_findings(const std::vector<Comparison>& comparisons);

/// The candidate with the best mean, preferring those that could be best. Null if no candidate has a mean.
const Side* best_side(const Comparison& comparison, const ComparedScenario& scenario,
                      const std::function<bool(const Side&)>& is_candidate);

/// The side with the best mean among those that could be best, or among all if there is no evidence; null if the
/// metric has no direction or no side that keeps up a mean.
const Side* leader_of(const Comparison& comparison, const ComparedScenario& scenario);

}  // namespace farm::analysis
