#include "engine/metrics/usage/fill_meter.hpp"

#include <algorithm>
#include <cmath>

#include "engine/kernel/run_state.hpp"
#include "engine/metrics/quantities.hpp"

namespace farm {
namespace fill {

constexpr Quantity dropped{"jobs_dropped", "jobs", Better::neither, "In a fill, jobs that found no room"};
constexpr Quantity stranded_series{"stranded", "share", Better::lower,
                                   "Share of all GPU capacity that is free, but of no use to the typical request"};

/// Series are cut here, far past any load at which a cluster still changes.
constexpr double most_percent = 10'000;

int last_percent(const RunState& state, const WorkloadSettings& workload) {
  const double gpus = to_gpus(state.cluster.capacity(main_class));
  const double percent = 100 * workload.load.value_or(1) * workload.load_on.value_or(gpus) / gpus;
  return static_cast<int>(std::lround(std::min(percent, most_percent)));
}

/// Halves go to the even side.
std::int64_t nearest_percent(Milli part, Milli whole) {
  const std::int64_t rounded_up = (200 * part + whole) / (2 * whole);
  const bool is_half = (200 * part + whole) % (2 * whole) == 0;
  return rounded_up - (is_half ? rounded_up % 2 : 0);
}

double count_in(const RunState& state, Phase phase) {
  return static_cast<double>(
      std::count_if(state.states.begin(), state.states.end(), [phase](const auto& job) { return job.phase == phase; }));
}

double gpu_memory_held(const RunState& state) {
  MiB held = 0;
  for (const Running& running : state.slots) {
    if (running.job == no_job || state.shape_of(running).device_class != main_class) continue;
    for (const Piece& piece : running.allocation) held += piece.gpu_memory * piece.nodes * piece.device_count;
  }
  return static_cast<double>(held);
}

}  // namespace fill

FillMeter::FillMeter(const RunState& state, const FragmentationBasis& basis, const WorkloadSettings& workload,
                     const JobTotals& totals, std::optional<Gauge> power)
    : occupancy_(state.space, basis.usable_capacity, basis.largest_node),
      idle_(state.space, basis.idle_causes),
      offered_load_(totals.offered_load),
      power_(std::move(power)),
      points_(fill::last_percent(state, workload) + 3) {}

std::vector<const Quantity*> FillMeter::metrics() { return {&fill::dropped}; }

void FillMeter::on_begin(const RunState& /*state*/) { at_start_ = values_now(); }

Milli FillMeter::change(std::span<const Piece> pieces, int sign) {
  Milli amount = 0;
  for (const Piece& piece : pieces) {
    if (!occupancy_.measures(piece.node)) continue;
    amount += piece.gpus();
    occupancy_.change(piece, sign, SimTime{arrivals_});
    idle_.change(piece, sign);
  }
  return amount;
}

FillMeter::Values FillMeter::values_now() const {
  Values values;
  const auto idle = idle_.amounts();
  std::copy(idle.begin(), idle.end(), values.begin());
  values[allocated] = static_cast<double>(held_);
  values[fragmentation] = occupancy_.fragmentation();
  values[stranded] = occupancy_.stranded();
  values[watts] = power_ ? power_->read() : 0;
  return values;
}

void FillMeter::measure_arrival(const RunState& state) {
  if (arrivals_ == state.arrivals) return;
  requested_ += state.shape_of(arrivals_++).main_gpus();
  Point& point = points_[std::min(fill::nearest_percent(requested_, occupancy_.capacity()), std::ssize(points_) - 1)];
  point.last = values_now();
  for (int curve = 0; curve < curve_count; ++curve) point.sums[curve] += point.last[curve];
  ++point.arrivals;
  peak_watts_ = std::max(peak_watts_, point.last[watts]);
  ++arrivals_by_fragmentation_[fragmentation_bin(point.last[fragmentation])];
}

double FillMeter::mean(int curve) const {
  double sum = 0;
  for (const Point& point : points_) sum += point.sums[curve];
  return sum / arrivals_;
}

// A percent that no arrival lands on takes its two neighbours' arrivals, or else the cluster as it last stood.
std::vector<float> FillMeter::series(int curve, double unit) const {
  std::vector<float> series;
  double standing = at_start_[curve];
  for (int percent = 0; percent + 2 < std::ssize(points_); ++percent) {
    const int reach = points_[percent].arrivals > 0 ? 0 : 1;
    double sum = 0;
    int arrivals = 0;
    for (int near = std::max(percent - reach, 0); near <= percent + reach; ++near) {
      sum += points_[near].sums[curve];
      arrivals += points_[near].arrivals;
    }
    series.push_back(static_cast<float>((arrivals > 0 ? sum / arrivals : standing) / unit));
    if (reach == 0) standing = points_[percent].last[curve];
  }
  return series;
}

void FillMeter::report(const RunState& state, RunOutput& output) {
  measure_arrival(state);
  const auto capacity = static_cast<double>(occupancy_.capacity());
  const double rejected = fill::count_in(state, Phase::rejected);
  const Values end = values_now();
  output.add(quantity::jobs, state.job_count() - rejected);
  output.add(quantity::rejected, rejected);
  output.add(fill::dropped, fill::count_in(state, Phase::dropped));
  output.add(quantity::offered_load, offered_load_);
  output.add(quantity::gpu_utilization, end[allocated] / capacity);
  output.add(quantity::gpu_memory_utilization, fill::gpu_memory_held(state) / gpu_memory_of(state.cluster));
  output.add(quantity::fragmentation_mean, mean(fragmentation));
  output.add(quantity::stranded_mean, mean(stranded) / capacity);
  output.add(quantity::gpu_idle, static_cast<double>(occupancy_.free()) / capacity);

  occupancy_.report(SimTime{arrivals_}, output);
  output.histograms.push_back(fragmentation_histogram(arrivals_by_fragmentation_));
  output.series.push_back({&quantity::gpu_utilization, series(allocated, capacity)});
  output.series.push_back({&quantity::fragmentation, series(fragmentation, 1)});
  output.series.push_back({&fill::stranded_series, series(stranded, capacity)});
  for (int cause = 0; cause < idle_cause_count; ++cause) {
    output.add(idle_quantities[cause], end[cause] / idle_.capacity());
    output.series.push_back({&idle_quantities[cause], series(cause, idle_.capacity())});
  }
  if (!power_) return;
  output.add(*power_->mean, mean(watts));
  output.add(*power_->peak, peak_watts_);
  output.series.push_back({power_->series, series(watts, 1)});
}

}  // namespace farm
