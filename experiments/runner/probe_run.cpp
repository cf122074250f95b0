#include "experiments/runner/probe_run.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <functional>
#include <limits>
#include <map>
#include <numeric>
#include <utility>
#include <vector>

#include "analysis/statistics/estimate.hpp"
#include "engine/model/accelerators.hpp"
#include "engine/simulation/observer.hpp"
#include "engine/simulation/run_state.hpp"
#include "engine/workload/trace_jobs.hpp"

namespace farm::experiments {
namespace {

/// Marks the work done at regular counts of arrivals, and lets a judge end the run at any mark.
class WorkMeter final : public Observer {
 public:
  /// Says whether it has seen enough. The jobs before `arrived` have come.
  using Judge = std::function<bool(const WorkMeter&, const RunState&, JobId arrived)>;
  static constexpr int batches = 16;
  static constexpr int fewest_marks = batches * 5 / 4;

  WorkMeter(JobId spacing, Judge judge) : spacing_(std::max(spacing, 1)), judge_(std::move(judge)) {}

  void run(const ProbeRuns& runs, JobList jobs) {
    loaded_ = loaded_sort(runs.scenario);
    try {
      simulate(runs.scenario, std::move(jobs), runs.policy,
               {.seed = runs.options.seed, .cancel = runs.options.cancel, .observers = {this}});
    } catch (const SeenEnough&) {
      state_ = nullptr;
    }
  }

  /// Leaves out the first fifth of the marks.
  double load() const {
    const Mark whole = marks_.empty() ? Mark{} : between(marks_.size() / 5, marks_.size() - 1);
    return whole.work > 0 ? whole.work / whole.capacity : analysis::no_value;
  }

  /// The standard error of the load, by batch means.
  double error() const {
    const std::size_t first = marks_.size() / 5;
    const std::size_t span = marks_.size() - 1 - first;
    const double mean = load();
    double squares = 0;
    for (int batch = 0; batch < batches; ++batch) {
      const Mark part = between(first + span * batch / batches, first + span * (batch + 1) / batches);
      squares += (part.work - mean * part.capacity) * (part.work - mean * part.capacity);
    }
    return std::sqrt(squares * batches / (batches - 1)) / between(first, first + span).capacity;
  }

  /// Whether the jobs that wait have stopped getting larger. Until then, the others make up for them.
  bool queue_has_settled() const {
    const auto waiting_in = [&](std::size_t quarter) {
      const auto first = marks_.begin() + static_cast<std::ptrdiff_t>(marks_.size() / 4 * quarter);
      return std::accumulate(first, first + std::ssize(marks_) / 4, Milli{},
                             [](Milli sum, const Mark& mark) { return sum + mark.waiting; });
    };
    return waiting_in(3) <= waiting_in(1) + waiting_in(1) / 10;
  }

  bool needs_node_names() const override { return false; }
  void on_begin(const RunState& state) override { state_ = &state; }
  void on_start(const Running& running) override {
    waiting_ -= state_->shapes[running.shape].gpus();
    work_ -= work_of(running.job, state_->leftover(running.job).done);
  }
  void on_stop(const Running& running, StopReason reason) override {
    if (!is_final(reason)) waiting_ += state_->shapes[running.shape].gpus();
    work_ += work_of(running.job, is_final(reason) ? never : state_->leftover(running.job).done);
  }
  void on_arrival(JobId job) override {
    waiting_ += state_->shape_of(job).gpus();
    if (job < next_mark_) return;
    mark();
    next_mark_ = std::min(job + spacing_, state_->job_count() - 1);
    if (judge_(*this, *state_, job) || job >= next_mark_) throw SeenEnough();
  }

 private:
  struct SeenEnough {};
  struct Mark {
    double work = 0;      ///< GPU-seconds done.
    double capacity = 0;  ///< GPU-seconds passed.
    Milli waiting = 0;
  };

  Mark between(std::size_t from, std::size_t to) const {
    return {marks_[to].work - marks_[from].work, marks_[to].capacity - marks_[from].capacity};
  }

  double work_of(JobId job, SimTime done) const {
    const Shape& shape = state_->shape_of(job);
    if (done == SimTime{} || shape.request.accelerator != loaded_) return 0;
    return to_gpus(shape.gpus()) * to_seconds(std::min(done, time_held(state_->job(job))));
  }

  void mark() {
    double work = work_;
    for (const Running& running : state_->slots) {
      if (running.job == no_job) continue;
      auto progress = state_->progress[running.slot];
      progress.advance(state_->now);
      work += work_of(running.job, progress.done());
    }
    const Milli devices = capacity_of(state_->cluster, loaded_);
    marks_.push_back({work, to_gpus(devices) * to_seconds(state_->now), waiting_});
  }

  JobId spacing_;
  Judge judge_;
  Accelerator loaded_ = Accelerator::gpu;
  const RunState* state_ = nullptr;
  JobId next_mark_ = 0;
  double work_ = 0;  ///< Of the jobs that are not running.
  Milli waiting_ = 0;
  std::vector<Mark> marks_;
};

double load_that_fills_npus(const RunState& state, JobId arrived) {
  constexpr double none = std::numeric_limits<double>::infinity();
  const Milli npus = capacity_of(state.cluster, Accelerator::npu);
  if (npus == 0 || loaded_sort(state.scenario) == Accelerator::npu) return none;
  double gpu_time = 0;
  double npu_time = 0;
  double asked_by_ended = 0;
  double held_by_ended = 0;
  for (JobId id = 0; id < state.job_count(); ++id) {
    const Shape& shape = state.shape_of(id);
    if (!shape.can_run()) continue;
    const bool is_npu = shape.request.accelerator == Accelerator::npu;
    const double asked = to_gpus(shape.gpus()) * to_seconds(time_held(state.job(id)));
    (is_npu ? npu_time : gpu_time) += asked;
    if (!is_npu || id >= arrived || state.lifetimes[id].end == never) continue;
    asked_by_ended += asked;
    held_by_ended += to_gpus(shape.gpus()) * to_seconds(state.states[id].ran);
  }
  if (asked_by_ended == 0) return none;
  const double gpus = to_gpus(capacity_of(state.cluster, Accelerator::gpu));
  return (gpu_time / gpus) / (npu_time * held_by_ended / asked_by_ended / to_gpus(npus));
}

/// Some jobs of one class, and those of them that are waiting.
struct ClassTally {
  int jobs = 0;
  int waiting = 0;
  double seconds = 0;
  double seconds_waiting = 0;
};

/// Of the measured jobs before `end`. Each is counted by its request, by its size and by its project.
std::vector<ClassTally> tally_classes(const RunState& state, JobId end) {
  constexpr std::size_t groupings = 3;
  std::vector<ClassTally> tallies;
  for (JobId id = 0; id < end; ++id) {
    const Submission& job = state.job(id);
    const Phase phase = state.states[id].phase;
    if (!job.measured || phase == Phase::rejected) continue;
    const double seconds = to_seconds(time_held(job));
    const auto size = static_cast<std::size_t>(std::ceil(to_gpus(state.shape_of(id).gpus())));
    for (const std::size_t place :
         {groupings * job.shape, groupings * size + 1, groupings * static_cast<std::size_t>(job.project) + 2}) {
      if (place >= tallies.size()) tallies.resize(place + 1);
      ClassTally& tally = tallies[place];
      ++tally.jobs;
      tally.seconds += seconds;
      if (phase != Phase::waiting) continue;
      ++tally.waiting;
      tally.seconds_waiting += seconds;
    }
  }
  return tallies;
}

double least_served_share(const RunState& state, JobId arrived, int crowd) {
  double least = 1;
  for (const ClassTally& tally : tally_classes(state, arrived)) {
    // A queue that only just keeps up holds a multiple of the root of its arrivals.
    if (tally.waiting < crowd + 2 * std::sqrt(tally.jobs)) continue;
    least = std::min(least, 1 - tally.seconds_waiting / tally.seconds);
  }
  return least;
}

/// An order by size can starve just the longest jobs of a size, which are too few to show in their class. So this asks
/// whether most of the early ones above some estimate are still waiting, each for a hundred times its estimate.
bool leaves_longest_jobs(const RunState& state) {
  constexpr int doublings = 64;  // An estimate is never 0.
  constexpr int fewest_left = 10;
  std::map<Milli, std::array<ClassTally, doublings>> by_size;  // The longest first.
  for (JobId id = 0; id < state.job_count() / 2; ++id) {
    const Submission& job = state.job(id);
    const Phase phase = state.states[id].phase;
    if (!job.measured || phase == Phase::rejected) continue;
    ClassTally& tally = by_size[state.shape_of(id).gpus()][std::countl_zero(std::uint64_t(job.estimate.count()))];
    ++tally.jobs;
    tally.waiting += static_cast<int>(phase == Phase::waiting && (state.now - job.arrival) / 100 > job.estimate);
  }
  for (const auto& [size, by_estimate] : by_size) {
    ClassTally longest;
    for (const ClassTally& tally : by_estimate) {
      longest.jobs += tally.jobs;
      longest.waiting += tally.waiting;
      if (longest.waiting >= fewest_left && 2 * longest.waiting >= longest.jobs) return true;
    }
  }
  return false;
}

bool leaves_early_jobs(const RunState& state, int crowd) {
  const auto is_left = [&](const ClassTally& tally) { return 2 * tally.waiting >= std::max(crowd, tally.jobs); };
  return std::ranges::any_of(tally_classes(state, state.job_count() / 2), is_left) || leaves_longest_jobs(state);
}

/// A wait that is shorter than a long job is no sign of starving.
bool can_show_starving(const Scenario& scenario, const JobList& list) {
  if (list.jobs.empty()) return false;
  return to_seconds(list.jobs.back().arrival - list.jobs[list.jobs.size() / 2].arrival) >
         tail_of(scenario, list).long_job;
}

JobId mark_spacing(const JobList& list) { return static_cast<JobId>(list.jobs.size() / WorkMeter::fewest_marks); }

}  // namespace

Accelerator loaded_sort(const Scenario& scenario) {
  const auto loads_gpus = [](const Shape& shape) {
    return shape.can_run() && shape.gpus() > 0 && shape.request.accelerator == Accelerator::gpu;
  };
  const bool has_npus = capacity_of(scenario.cluster(), Accelerator::npu) > 0;
  return has_npus && std::ranges::none_of(scenario.workload().shapes(), loads_gpus) ? Accelerator::npu
                                                                                    : Accelerator::gpu;
}

Tail tail_of(const Scenario& scenario, const JobList& list) {
  double jobs = 0;
  double all_seconds = 0;
  double all_gpu_time = 0;
  double squares = 0;
  double weighted_seconds = 0;
  for (const Submission& job : list.jobs) {
    const Shape& shape = scenario.workload().shapes()[job.shape];
    if (!job.measured || !shape.can_run()) continue;
    const double seconds = to_seconds(time_held(job));
    const double gpu_time = to_gpus(shape.gpus()) * seconds;
    ++jobs;
    all_seconds += seconds;
    all_gpu_time += gpu_time;
    squares += gpu_time * gpu_time;
    weighted_seconds += gpu_time * seconds;
  }
  if (all_gpu_time == 0) return {};
  return {.mean_job = all_seconds / jobs,
          .long_job = weighted_seconds / all_gpu_time,
          .variance = squares * jobs / (all_gpu_time * all_gpu_time) - 1};
}

ProbeRuns::Backlogged ProbeRuns::keep_backlog(JobList jobs, JobId fewest, double error) const {
  Backlogged result{.ceiling = std::numeric_limits<double>::infinity()};
  JobId next_look = std::min(fewest, static_cast<JobId>(jobs.jobs.size()) / 2);
  const JobId spacing = std::min(fewest / WorkMeter::fewest_marks, mark_spacing(jobs));
  WorkMeter meter(spacing, [&](const WorkMeter& so_far, const RunState& state, JobId arrived) {
    if (arrived < next_look) return false;
    next_look += next_look / 2;
    result.ceiling = load_that_fills_npus(state, arrived);
    return arrived >= fewest && so_far.error() <= error && so_far.queue_has_settled();
  });
  meter.run(*this, std::move(jobs));
  result.carried = meter.load();
  return result;
}

ProbeRuns::Offered ProbeRuns::offer(JobList jobs, int crowd) const {
  Offered result;
  const bool is_long_enough = can_show_starving(scenario, jobs);
  const JobId spacing = mark_spacing(jobs);
  WorkMeter meter(spacing, [&](const WorkMeter& /*so_far*/, const RunState& state, JobId arrived) {
    if (arrived + spacing < state.job_count()) return false;
    result.least_served = least_served_share(state, arrived, crowd);
    result.starves = is_long_enough && leaves_early_jobs(state, crowd);
    return true;
  });
  meter.run(*this, std::move(jobs));
  result.carried = meter.load();
  return result;
}

bool ProbeRuns::starves(JobList jobs, int crowd) const {
  if (!can_show_starving(scenario, jobs)) return false;
  bool starving = false;
  WorkMeter meter(mark_spacing(jobs), [&](const WorkMeter& /*so_far*/, const RunState& state, JobId arrived) {
    if (arrived <= state.job_count() / 2) return false;
    starving = leaves_early_jobs(state, crowd);
    return !starving;
  });
  meter.run(*this, std::move(jobs));
  return starving;
}

}  // namespace farm::experiments
