#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/report/model_check.hpp"
#include "analysis/report/schedule.hpp"
#include "analysis/report/study_results.hpp"
#include "analysis/results/results_file.hpp"

// The JSON that the page reads. page/src/data.ts declares its shape.
namespace farm::analysis {

/// What the page knows of the replays before it opens one.
struct ReplayIndex {
  std::vector<std::size_t> rows;    ///< Of the table of runs, one for each schedule.
  std::vector<std::string> notes;   ///< Why a run that was wanted is not there.
  std::optional<ModelCheck> check;  ///< Where the runs replay a log that has waits.
};

/// What the simulator declares of its quantities, and a results file does not hold.
struct Declarations {
  std::function<ColumnTraits(std::string_view name)> traits_of_curve;
  std::function<std::string(std::string_view name)> group_of_metric;
};

std::string study_json(const ResultsFile& file, const Cells& cells, const StudyResults& results,
                       const ReplayIndex& replays, const Declarations& declared);

std::string schedule_json(const Schedule& schedule);

}  // namespace farm::analysis
