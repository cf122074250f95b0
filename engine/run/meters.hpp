#pragma once

#include <memory>
#include <vector>

#include "engine/kernel/observer.hpp"

namespace farm {

class Scenario;

/// What measures a run, whatever its policy and effects. Only the first, which every run has, ignores nodes.
std::vector<std::unique_ptr<Observer>> make_meters(const Scenario& scenario, const RunState& state,
                                                   const JobTotals& totals, bool record_jobs);

/// Every metric that the engine can report.
std::vector<const Quantity*> known_metrics();
/// The one of those that a column of results holds, which may name a subject; null if it is none of them.
const Quantity* metric_of_column(std::string_view column);
/// The declaration of a series or histogram, if it may have traits; otherwise null.
const Quantity* curve_named(std::string_view name);

}  // namespace farm
