#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/statistics/question.hpp"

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
enum class Obstacle : std::uint8_t { none, no_pairs, one_replication, different_jobs, saturated_baseline };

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
  bool could_be_best = false;  ///< The truly best side is among those marked, with 95% confidence.
  bool too_short = false;      ///< See `Contrast::ratios_disagree`.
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

/// One comparison for each metric of the question. Throws BadInput or UnknownName.
std::vector<Comparison> compare(const Cells& cells, const Question& question);

/// Each finding of the comparisons, once.
std::vector<Finding> all_findings(const std::vector<Comparison>& comparisons);

}  // namespace farm::analysis
