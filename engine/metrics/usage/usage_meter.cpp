#include "engine/metrics/usage/usage_meter.hpp"

#include "engine/metrics/quantities.hpp"

namespace farm {
namespace usage {

constexpr Quantity throughput{"throughput",
                              "jobs/s",
                              Better::higher,
                              "Jobs finished per second in the window; killed jobs do not count",
                              {.set_by_arrivals = true, .with_more_nodes = Tendency::rises}};
constexpr Quantity queue_mean{"queue_mean",
                              "jobs",
                              Better::lower,
                              "Mean number of waiting jobs",
                              {.grows_with_backlog = true, .words = "mean queue length"}};
constexpr Quantity blocked_idle{
    "blocked_idle", "share", Better::lower,
    "Share of GPU time that was idle while some waiting job needed no more GPUs than were idle in all"};

constexpr Quantity time_series{"time", "s", Better::neither,
                               "Time since the window opened, at the middle of each hundredth of it"};
constexpr Quantity queue_series{"queue_length", "jobs", Better::lower, "Mean number of waiting jobs"};

}  // namespace usage

UsageMeter::UsageMeter(const RunState& state, const FragmentationBasis& basis)
    : occupancy_(state.space, basis.usable_capacity, basis.largest_node) {
  const IdleCauses& causes = basis.idle_causes;
  if (!causes.has_one_cause()) idle_.emplace(Idle{{state.space, causes}, {}});
}

std::vector<const Quantity*> UsageMeter::metrics() {
  using namespace usage;
  using namespace quantity;
  std::vector<const Quantity*> metrics{&throughput,         &gpu_utilization, &gpu_memory_utilization, &queue_mean,
                                       &fragmentation_mean, &stranded_mean,   &blocked_idle,           &gpu_idle};
  for (const Quantity& cause : idle_quantities) metrics.push_back(&cause);
  return metrics;
}

void UsageMeter::on_window_open(const RunState& state, SimTime end) {
  is_open_ = true;
  slices_.open(state.now, end);
  if (idle_) idle_->slices.open(state.now, end);
}

Milli UsageMeter::least_gpus_waiting(const RunState& state) {
  for (const int id : state.queue.subqueues()) {
    const SubQueue& subqueue = state.queue.subqueue(id);
    if (state.shapes[subqueue.shape].device_class == main_class) return subqueue.gpus;
  }
  return unlimited;
}

[[gnu::flatten]] void UsageMeter::advance_idle(SimTime until) { idle_->slices.add(until, idle_->ledger.amounts()); }

void UsageMeter::report(const RunState& state, RunOutput& output) {
  const auto capacity = static_cast<double>(occupancy_.capacity());
  const double seconds = clock_ > SimTime{} ? to_seconds(clock_) : std::numeric_limits<double>::quiet_NaN();
  output.add(usage::throughput, static_cast<double>(jobs_finished_) / seconds);
  output.add(quantity::gpu_utilization, slices_.mean(allocated) / capacity);
  output.add(quantity::gpu_memory_utilization, slices_.mean(gpu_memory) / gpu_memory_of(state.cluster));
  output.add(usage::queue_mean, slices_.mean(queue_length));
  output.add(quantity::fragmentation_mean, slices_.mean(fragmentation));
  output.add(quantity::stranded_mean, slices_.mean(stranded) / capacity);
  output.add(usage::blocked_idle, slices_.mean(blocked) / capacity);

  occupancy_.report(clock_, output);
  count_last_span();
  output.histograms.push_back(fragmentation_histogram(time_by_fragmentation_));
  report_series(capacity, output);
  report_idle(capacity, output);
}

void UsageMeter::report_idle(double capacity, RunOutput& output) const {
  output.add(quantity::gpu_idle, slices_.mean(idle) / capacity);
  const std::vector<float> all_idle = slices_.series(idle, 1 / capacity);
  const std::vector<float> all_stranded = slices_.series(stranded, 1 / capacity);
  for (int cause = 0; cause < idle_cause_count; ++cause) {
    const Quantity& quantity = idle_quantities[cause];
    if (idle_) {
      output.add(quantity, idle_->slices.mean(cause) / idle_->ledger.capacity());
      output.series.push_back({&quantity, idle_->slices.series(cause, 1 / idle_->ledger.capacity())});
      continue;
    }
    const auto part = [cause]<class Number>(Number all, Number lost) {
      return cause == too_few_gpus ? lost : cause == usable_idle ? all - lost : all * 0;  // NaN stays NaN.
    };
    output.add(quantity, part(slices_.mean(idle), slices_.mean(stranded)) / capacity);
    std::vector<float> points(series_points);
    std::transform(all_idle.begin(), all_idle.end(), all_stranded.begin(), points.begin(), part);
    output.series.push_back({&quantity, std::move(points)});
  }
}

void UsageMeter::report_series(double capacity, RunOutput& output) const {
  std::vector<float> times(series_points);
  for (int point = 0; point < series_points; ++point) {
    times[point] = static_cast<float>((point + 0.5) / series_points * slices_.seconds());
  }
  output.series.push_back({&usage::time_series, std::move(times)});
  output.series.push_back({&usage::queue_series, slices_.series(queue_length)});
  output.series.push_back({&quantity::gpu_utilization, slices_.series(allocated, 1 / capacity)});
  output.series.push_back({&quantity::fragmentation, slices_.series(fragmentation)});
}

}  // namespace farm
