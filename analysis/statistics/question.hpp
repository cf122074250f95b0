#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/statistics/findings.hpp"

namespace farm::analysis {

/// A swept value as a user typed it, and as a number if it reads as one.
struct TypedValue {
  std::string text;
  std::optional<double> number;
};

struct Condition {
  std::string key;
  TypedValue value;
};

/// What to compare. Whatever is left empty has a default.
struct Question {
  std::vector<std::string> metrics;    ///< By default the study's main metric.
  std::string along;                   ///< By default `policy`, or `variant` if no scenario has two policies.
  std::optional<TypedValue> baseline;  ///< By default the first value listed.
  std::vector<Condition> where;        ///< Every key must have one of the values given for it.
  std::optional<double> margin;        ///< A change within this share does not matter. By default the metric's own.
  std::string run_command = "farm run SPEC";  ///< What made the runs, for advice on adding more.
  std::string replay_fault = {};  ///< Why sides that reject different jobs could not be measured on their common ones.
  std::string rejection_cause = {};  ///< A sentence on why jobs were rejected, if a replay has shown it.
};

/// The cells that a question sets against one another.
struct Lineup {
  /// Cells that differ only along the compared key, in plan order.
  struct Group {
    CellList cells;
    std::size_t baseline = 0;  ///< The first stands in where the question's baseline did not run.
  };

  const Column* along = nullptr;
  std::vector<const Column*> keys;  ///< The axes that tell the groups apart.
  std::string baseline;
  std::vector<Group> groups;

  /// A cell's value along the compared key.
  std::string label(const Cells& cells, const CellRuns& cell) const;
};

/// Throws BadInput, or UnknownName for a key or value that no run has.
Lineup line_up(const Cells& cells, const Question& question);

}  // namespace farm::analysis
