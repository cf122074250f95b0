#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/statistics/cells.hpp"

namespace farm::analysis {

/// Something that a reader must know before trusting the numbers.
struct Finding {
  enum class Kind : std::uint8_t {
    failed_runs,
    rejected_jobs,
    invented_estimates,
    saturated,
    too_short,
    uneven_replications,
    outlasting_waits,
    too_few_jobs,
    zero_values,
    imprecise,
    one_trace,
    one_replication,
    different_jobs,
    other_baseline,
    recorded_waits,
    fixed_by_arrivals,
    nothing_to_compare,
    nothing_measured,
    out_of_range,
    no_effect,
    nearly_empty,
  };

  Kind kind;
  std::string fact;     ///< Whole sentences.
  std::string advice;   ///< What to do about it, or empty.
  std::string command;  ///< What the advice is to run, or empty.

  bool operator==(const Finding&) const = default;
};

using CellList = std::vector<const CellRuns*>;

/// What is notable about the runs of some cells, when they are judged by `metric`.
std::vector<Finding> findings_about(const Cells& cells, const CellList& chosen, std::string_view metric);

/// The note for cells whose figures would move in longer runs.
Finding runs_too_short(const Cells& cells, const CellList& some, std::string_view metric);

/// "fifo at load 0.9", or "3 cells, such as fifo at load 0.9".
std::string name_some(const Cells& cells, const CellList& some);

}  // namespace farm::analysis
