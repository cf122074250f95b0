#pragma once

#include "analysis/statistics/question.hpp"
#include "experiments/replay/replayer.hpp"

namespace farm::experiments {

/// If the cells of a group reject different numbers of jobs, replays their runs, and puts into `table` the waits,
/// completion times and kills of the jobs that all of them run, and their share as `common_jobs_column`.
/// Throws InputError, and changes nothing, if the runs cannot be replayed or do not meet the same jobs.
void measure_common_jobs(const analysis::Cells& cells, const analysis::Lineup::Group& group, Replayer& replayer,
                         analysis::RunTable& table);

}  // namespace farm::experiments
