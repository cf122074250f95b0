#include "experiments/runner/capacity/probe.hpp"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "engine/kernel/job_source.hpp"
#include "engine/kernel/observer.hpp"
#include "engine/kernel/run_state.hpp"
#include "engine/model/errors.hpp"
#include "engine/run/simulate.hpp"
#include "engine/workload/distributions/sampler.hpp"
#include "engine/workload/inputs/trace_jobs.hpp"
#include "experiments/runner/capacity/capacity_range.hpp"

namespace farm::experiments {
namespace {

constexpr std::int64_t fewest_probe_jobs = 8000;
constexpr std::int64_t most_probe_jobs = 50'000;
/// A probe whose interval reaches further below its value than this is too rough to compare policies by.
constexpr double rough_error = 0.01;
/// A longer queue takes longer to fill with the jobs that starve, and costs policies that plan for every waiting job.
constexpr int longest_probe_queue = 500;
/// The load offered to an empty queue. With much more, arrivals would all but stop whenever the queue is full, which
/// serves jobs that a steady stream starves.
constexpr double overload = 1.5;

/// Measures the load that a run carries, in batches of equally many arrivals.
///
/// Load counts run times at full speed, so the GPU time that restarts and slowdowns add carries none.
class LoadMeter final : public Observer {
 public:
  /// The batches cover the last `measured` jobs.
  LoadMeter(JobId measured, Accelerator loaded) : batch_jobs_(measured / batches), loaded_(loaded) {}

  /// The interval is by batch means.
  analysis::Estimate load() const {
    constexpr double student_t = 2.262;  // For 95%, with `batches - 1` degrees of freedom.
    if (marks_.empty() || marks_.back().work <= marks_.front().work) return {};
    const double available = marks_.back().available - marks_.front().available;
    const double mean = (marks_.back().work - marks_.front().work) / available;
    double squares = 0;
    for (std::size_t end = 1; end < marks_.size(); ++end) {
      const Mark& from = marks_[end - 1];
      squares += std::pow(marks_[end].work - from.work - mean * (marks_[end].available - from.available), 2);
    }
    const double error = student_t * std::sqrt(squares * batches / (batches - 1)) / available;
    return {.value = mean, .low = std::max(mean - error, 0.0), .high = mean + error};
  }

  void on_begin(const RunState& state) override {
    state_ = &state;
    next_mark_ = state.job_count() - 1 - batches * batch_jobs_;
  }
  void on_start(const Running& running) override {
    work_ -= work_of(running.job, state_->saved_progress(running.job).done);
  }
  void on_stop(const Running& running, StopReason reason) override {
    work_ += work_of(running.job, is_final(reason) ? Work{never} : state_->saved_progress(running.job).done);
  }
  void on_advance(const RunState& state, SimTime /*until*/) override {
    for (; state.arrivals > next_mark_ && std::ssize(marks_) <= batches; next_mark_ += batch_jobs_) mark();
  }

 private:
  static constexpr int batches = 10;

  struct Mark {
    double work = 0;       ///< GPU-seconds done.
    double available = 0;  ///< GPU-seconds passed.
  };

  double work_of(JobId job, Work done) const {
    const Shape& shape = state_->shape_of(job);
    if (shape.request.accelerator != loaded_) return 0;
    return to_gpus(shape.gpus()) * to_seconds(std::min(done, Work{time_held(state_->job(job))}));
  }

  void mark() {
    double work = work_;
    for (const Running& running : state_->slots) {
      if (running.job == no_job) continue;
      work += work_of(running.job, state_->work_done(running.job));
    }
    marks_.push_back({work, to_gpus(state_->cluster.capacity_of(loaded_)) * to_seconds(state_->now)});
  }

  JobId batch_jobs_;
  JobId next_mark_ = 0;
  const RunState* state_ = nullptr;
  Accelerator loaded_;
  double work_ = 0;  ///< Of the jobs that are not running.
  std::vector<Mark> marks_;
};

/// The run starts with the cluster full. Throws InputError if no job of the mix can load the cluster.
Workload probe_workload(const Scenario& scenario, std::int64_t jobs) {
  WorkloadSettings settings = scenario.settings().workload;
  settings.load = 1;
  settings.rate = settings.load_on = std::nullopt;
  settings.warmup = 0;
  const std::int64_t running = Workload(settings, scenario.cluster()).expected_jobs() - settings.jobs;
  settings.jobs = std::max(jobs, 2 * running);
  return {settings, scenario.cluster()};
}

/// Replaces the arrival times of jobs that offer a load of 1 with Poisson gaps that offer `load` to an empty queue.
void throttle(JobList& list, JobId arrivals, double load, Seed seed) {
  const double mean_gap = to_seconds(list.jobs.back().arrival - list.jobs.front().arrival) / arrivals / load;
  Random random(seed, "probe gaps");
  for (Submission& job : list.jobs) job.arrival = job.measured ? from_seconds(mean_gap * draw_gap(random)) : SimTime{};
}

analysis::Estimate carried_load(const Scenario& scenario, const PolicyFactory& policy, const RunOptions& options,
                                std::int64_t jobs, const std::function<JobList(JobList)>& keep) {
  JobList list;
  try {
    list = keep(probe_workload(scenario, jobs).draw(options.seed));
  } catch (const InputError&) {
    return {};
  }
  const auto arrivals = static_cast<JobId>(std::ranges::count(list.jobs, true, &Submission::measured));
  if (arrivals == 0) return {};
  throttle(list, arrivals, overload * highest_speed(scenario), options.seed);

  ThrottledArrivals source(std::clamp(arrivals / 40, 1, longest_probe_queue));  // It must fill early in the run.
  LoadMeter meter(arrivals / 4 * 3,
                  scenario.workload().loaded_kind());  // The queue builds up during the first quarter.
  simulate(scenario, std::move(list), policy,
           {.seed = options.seed,
            .cancel = options.cancel,
            .observers = {&meter},
            .observers_ignore_nodes = true,
            .source = &source});
  analysis::Estimate capacity = meter.load();
  if (capacity.value <= 1) capacity.high = std::min(capacity.high, highest_speed(scenario));
  return capacity;
}

}  // namespace

RunOutput probe_capacity(const Scenario& scenario, const PolicyFactory& policy, const RunOptions& options,
                         int replications, const std::function<JobList(JobList)>& keep) {
  const std::int64_t cell_jobs = std::int64_t{scenario.settings().workload.jobs} * replications;
  const std::int64_t brief = std::clamp(cell_jobs / 4, fewest_probe_jobs, most_probe_jobs);
  const std::int64_t thorough = std::min(cell_jobs, most_probe_jobs);
  analysis::Estimate capacity = carried_load(scenario, policy, options, brief, keep);
  if (capacity.value - capacity.low > rough_error && thorough >= 2 * brief) {
    capacity = carried_load(scenario, policy, options, thorough, keep);
  }
  RunOutput output;
  output.add(capacity_value, capacity.value);
  output.add(capacity_low, capacity.low);
  output.add(capacity_high, capacity.high);
  return output;
}

analysis::Estimate probed_capacity(const analysis::RunRecord& record) {
  return {.value = record.metric(capacity_value.name),
          .low = record.metric(capacity_low.name),
          .high = record.metric(capacity_high.name)};
}

}  // namespace farm::experiments
