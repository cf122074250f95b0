#pragma once

#include <functional>
#include <string>
#include <vector>

#include "analysis/statistics/comparison.hpp"

namespace farm::analysis {

/// Calls `task(i)` for each i below `count`, on any threads.
using ForEach = std::function<void(std::size_t count, const std::function<void(std::size_t)>& task)>;

/// A results file's cells, compared by every metric. It points into its `Cells`.
struct StudyResults {
  Lineup lineup;
  /// The question's metric, or the main one, is first. Empty if no run finished.
  std::vector<Comparison> comparisons;
  std::size_t metrics_left_out = 0;  ///< To keep the page small, where there are very many cells.
  std::vector<Finding> findings;
};

/// What to compare if the reader has not said. In a study of one policy, that is a swept key that leaves the
/// jobs alone, such as a kind of sharing or a checkpoint interval. Otherwise it is empty, for `farm compare`'s default.
std::string key_worth_comparing(const Cells& cells);

/// Throws BadInput or UnknownName.
StudyResults compare_all(const Cells& cells, const Question& question, const ForEach& for_each);

/// The rows of the baseline and of its best rival at the highest load, in one replication. One row if there is no
/// rival, and none if no run finished.
std::vector<std::size_t> runs_worth_a_look(const Cells& cells, const StudyResults& results);

}  // namespace farm::analysis
