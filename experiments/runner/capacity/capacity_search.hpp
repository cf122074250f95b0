#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "analysis/statistics/target.hpp"
#include "experiments/runner/execute/evaluator.hpp"
#include "experiments/spec/plan.hpp"

namespace farm::experiments {

struct CapacityQuestion {
  std::vector<analysis::Target> targets;  ///< All must be met.
  /// The name or place of the node group whose count is searched, which may be empty if there is one. Unset, the search
  /// is over the load.
  std::optional<std::string> node_group;
};

/// Why a load or a size is not good enough.
enum class Limit : std::uint8_t { target, saturation, rejected_jobs, failed_runs, out_of_range };

/// What is known of one policy in one scenario. What does not apply is NaN.
struct CapacityAnswer {
  int replications = 0;
  /// The highest load, or the fewest nodes, at which the means meet the targets. Its interval spans the values at which
  /// the means' intervals leave that open.
  analysis::Estimate threshold;
  std::vector<analysis::Estimate> means;  ///< For each target, at the threshold; without one, at the last value tried.
  Limit limit = Limit::target;            ///< What stops the next step; without a threshold, the last value tried.
  std::string detail;                     ///< Of a failure, or of a value out of range.
  double capacity = analysis::no_value;
  double rejected = 0;  ///< The share of jobs that no value tried would run.
  double hourly_cost = analysis::no_value;
  double cost_per_job = analysis::no_value;
};

/// Searches one cell of a plan. Every value tried gets the same random draws, and every size the very same jobs.
/// Throws InputError for a question that does not suit the cell.
CapacityAnswer search_capacity(const Scenario& scenario, const Cell& cell, const CapacityQuestion& question,
                               Evaluator& evaluator);

}  // namespace farm::experiments
