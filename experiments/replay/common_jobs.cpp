#include "experiments/replay/common_jobs.hpp"

#include <tbb/parallel_for_each.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>
#include <vector>

#include "engine/metrics/quantities.hpp"
#include "experiments/replay/job_groups.hpp"
#include "experiments/runner/execute/resources.hpp"

namespace farm::experiments {
namespace {

/// One side's run in a replication.
struct SideRun {
  std::size_t row = 0;
  Replay replay;
  double rejected = 0;
  RunOutput narrowed = {};  ///< Empty if its stored figures already speak of the common jobs.
};

/// Finds the jobs that some run of a replication rejects.
class RejectedJobs {
 public:
  void add(const RunState& state) {
    require_same_jobs(state);
    for (JobId id = 0; id < state.job_count(); ++id) {
      if (state.job(id).measured && state.states[id].phase == Phase::rejected) is_rejected_[id] = true;
    }
  }
  double count() const { return static_cast<double>(std::count(is_rejected_.begin(), is_rejected_.end(), true)); }

  RunOutput metrics_of_the_rest(const RunState& state) {
    require_same_jobs(state);
    const auto group_of = [&](JobId id) {
      return is_rejected_[id] ? std::nullopt : std::optional<std::string_view>("");
    };
    RunOutput output = std::move(metrics_by_group(state, group_of)[""]);
    if (output.metrics.empty()) throw InputError("no job runs on every side");
    return output;
  }

 private:
  /// Arrivals may differ, since the load may.
  void require_same_jobs(const RunState& state) {
    std::vector<std::tuple<int, SimTime, Milli, bool>> jobs;
    jobs.reserve(state.job_count());
    for (const Submission& job : state.jobs) {
      jobs.emplace_back(job.row, job.duration, state.shapes[job.shape].request.gpus, job.measured);
    }
    if (!jobs_.empty() && jobs != jobs_) throw InputError("the sides do not meet the same jobs");
    jobs_ = std::move(jobs);
    is_rejected_.resize(jobs_.size());
  }

  std::vector<std::tuple<int, SimTime, Milli, bool>> jobs_;
  std::vector<bool> is_rejected_;
};

void narrow_replication(std::vector<SideRun>& runs) {
  RejectedJobs rejected;
  for (const SideRun& run : runs) {
    if (run.rejected > 0) read_final_state(run.replay, [&](const RunState& state) { rejected.add(state); });
  }
  for (SideRun& run : runs) {
    if (run.rejected == rejected.count()) continue;
    read_final_state(run.replay, [&](const RunState& state) { run.narrowed = rejected.metrics_of_the_rest(state); });
  }
}

void store_narrowed(const SideRun& run, analysis::RunTable& table) {
  const double jobs = table.find(quantity::jobs.name)->numbers[run.row];
  const bool is_narrowed = !run.narrowed.metrics.empty();
  for (analysis::Column& column : table.columns) {
    if (column.info.name == analysis::common_jobs_column) {
      column.numbers[run.row] = is_narrowed ? run.narrowed.metric(quantity::jobs.name) / jobs : 1;
    }
    for (const MetricValue& metric : run.narrowed.metrics) {
      const Quantity& measured = *metric.quantity;
      if (measured.name != column.info.name || measured.better == Better::neither || &measured == &quantity::rejected)
        continue;
      column.numbers.at(run.row) = metric.value;
      column.info.traits.of_common_jobs = true;
    }
  }
}

}  // namespace

void measure_common_jobs(const analysis::Cells& cells, const analysis::Lineup::Group& group, Replayer& replayer,
                         analysis::RunTable& table) {
  const auto differs = [&](const analysis::CellRuns* cell) {
    return cells.extra_rejections(*cell, *group.cells[group.baseline]) != 0;
  };
  if (std::ranges::none_of(group.cells, differs)) return;
  const std::vector<double>& rejected = cells.metric(quantity::rejected.name).numbers;
  std::map<std::uint32_t, std::vector<SideRun>> replications;
  for (const analysis::CellRuns* cell : group.cells) {
    for (const std::size_t row : cell->finished) {
      const Replay replay = replayer.prepare(row);
      replications[replay.seed.replication].push_back({row, replay, rejected[row]});
    }
  }
  tbb::task_arena(available_threads()).execute([&] {
    tbb::parallel_for_each(replications, [](auto& entry) { narrow_replication(entry.second); });
  });
  for (const auto& entry : replications) {
    for (const SideRun& run : entry.second) store_narrowed(run, table);
  }
}

}  // namespace farm::experiments
