#include "experiments/traces/describe/profile.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "engine/model/shape.hpp"
#include "engine/workload/inputs/trace_jobs.hpp"

namespace farm::experiments::traces {
namespace {

using namespace std::chrono_literals;

constexpr auto run_time_edges = std::to_array<SimTime>({10s, 1min, 10min, 1h, 6h, 24h, 168h});
constexpr auto run_time_labels = std::to_array({"under 10 s", "10 s to 1 min", "1 to 10 min", "10 min to 1 h",
                                                "1 to 6 h", "6 h to 1 d", "1 to 7 d", "7 d or more"});

std::size_t run_time_bin(SimTime duration) {
  std::size_t bin = 0;
  for (const SimTime edge : run_time_edges) bin += static_cast<std::size_t>(duration >= edge);
  return bin;
}

/// Quicker than `to_seconds`, and as good for sums.
double rough_seconds(SimTime time) { return static_cast<double>(time.count()) * 1e-6; }

/// Counts spans in narrow buckets, so that only those of the buckets with a percentile in them need be selected from.
class SpreadCounter {
 public:
  explicit SpreadCounter(std::size_t most) { spans_.reserve(most); }

  void add(SimTime span) {
    spans_.push_back(span.count());
    ++counts_[bucket_of(span.count())];
  }

  Spread finish() const {
    Spread spread{.count = std::ssize(spans_)};
    if (spans_.empty()) return spread;
    std::vector<std::int64_t> up_to(counts_.size());
    std::partial_sum(counts_.begin(), counts_.end(), up_to.begin());
    const auto rank_of = [&](int percent) { return (spread.count * percent + 99) / 100; };
    const auto bucket_at = [&](int percent) {
      return std::ranges::lower_bound(up_to, rank_of(percent)) - up_to.begin();
    };
    std::vector<char> is_wanted(counts_.size());
    for (const int percent : Spread::percents) is_wanted[bucket_at(percent)] = 1;
    std::map<std::size_t, std::vector<std::int64_t>> members;
    double sum = 0;
    for (const std::int64_t span : spans_) {
      sum += static_cast<double>(span);
      if (is_wanted[bucket_of(span)] != 0) members[bucket_of(span)].push_back(span);
    }
    spread.mean = sum / 1e6 / static_cast<double>(spread.count);
    for (std::size_t place = 0; place < Spread::percents.size(); ++place) {
      const auto bucket = bucket_at(Spread::percents[place]);
      std::vector<std::int64_t>& some = members[bucket];
      const auto nth = some.end() - 1 - (up_to[bucket] - rank_of(Spread::percents[place]));
      std::ranges::nth_element(some, nth);
      spread.percentiles[place] = to_seconds(SimTime{*nth});
    }
    return spread;
  }

 private:
  /// The leading bits of a positive float rise with its value.
  static std::size_t bucket_of(std::int64_t span) {
    return std::bit_cast<std::uint32_t>(static_cast<float>(span)) >> 16;
  }

  std::vector<std::int64_t> spans_;
  std::vector<std::int64_t> counts_ = std::vector<std::int64_t>(1 << 15);
};

/// Hears arrivals in order.
class ArrivalCounter {
 public:
  explicit ArrivalCounter(SimTime origin) : origin_(origin) {}

  void add(SimTime arrival) {
    if (count_++ == 0) first_ = last_ = arrival;
    const double gap = rough_seconds(arrival - last_);
    gap_squares_ += gap * gap;
    last_ = arrival;
    if (arrival >= hour_end_) open_hour(arrival);
    hour_squares_ += 2 * in_hour_++ + 1;
    ++by_hour_[hour_ % 24];
  }

  void finish(Profile& profile) const {
    if (count_ < 2 || last_ == first_) return;
    const double span = to_seconds(last_ - first_);
    const auto count = static_cast<double>(count_);
    profile.days = span / 86400;
    profile.gap_variation = std::sqrt(std::max(0.0, gap_squares_ * (count - 1) / (span * span) - 1));
    const std::int64_t hours = hour_ - hour_of(first_) + 1;
    if (hours > 2) profile.hourly_dispersion = hour_squares_ / count - count / static_cast<double>(hours);
    if (profile.days < 2) return;
    std::vector<double>& cycle = profile.daily_cycle;
    for (int hour = 0; hour < 24; ++hour) {
      const std::int64_t times_met = (hours + 23 - (hour - hour_of(first_) % 24 + 24) % 24) / 24;
      cycle.push_back(by_hour_[hour] / static_cast<double>(times_met));
    }
    const double mean = std::accumulate(cycle.begin(), cycle.end(), 0.0) / 24;
    for (double& rate : cycle) rate /= mean;
  }

 private:
  std::int64_t hour_of(SimTime arrival) const { return (arrival + origin_) / 1h; }

  void open_hour(SimTime arrival) {
    hour_ = hour_of(arrival);
    hour_end_ = (hour_ + 1) * 1h - origin_;
    in_hour_ = 0;
  }

  SimTime origin_;  ///< The time of day at time 0.
  SimTime first_{}, last_{}, hour_end_ = -never;
  std::int64_t count_ = 0;
  std::int64_t hour_ = 0;
  double in_hour_ = 0;
  double gap_squares_ = 0;
  double hour_squares_ = 0;
  std::array<double, 24> by_hour_{};
};

/// What the GPU jobs with one request add up to.
struct RequestTotal {
  std::int64_t jobs = 0;
  double seconds = 0;
  double seconds_in_window = 0;
  const Job* first = nullptr;
};

/// Shares, 1, 2, and then a bin for each doubling.
std::vector<Bin> size_bins(const Trace& trace, const std::vector<RequestTotal>& totals) {
  std::map<std::uint64_t, Bin> bins;
  for (std::size_t shape = 0; shape < totals.size(); ++shape) {
    if (totals[shape].jobs == 0) continue;
    const Milli gpus = trace.requests[shape].gpus;
    Bin& bin = bins[gpus < one_gpu ? 0 : std::bit_ceil(static_cast<std::uint64_t>((gpus + one_gpu - 1) / one_gpu))];
    bin.jobs += totals[shape].jobs;
    bin.gpu_hours += to_gpus(gpus) * totals[shape].seconds / 3600;
  }
  std::vector<Bin> sizes;
  for (auto& [most, bin] : bins) {
    bin.label = most == 0 ? "under 1" : most <= 2 ? fmt::to_string(most) : fmt::format("{} to {}", most / 2 + 1, most);
    sizes.push_back(std::move(bin));
  }
  return sizes;
}

void add_totals(const Trace& trace, const std::vector<RequestTotal>& totals, const Cluster* cluster,
                Accelerator device_class, Profile& profile) {
  double gpus = 0;
  double work = 0;
  double runnable_work = 0;
  std::int64_t rejected = 0;
  std::map<Rejection, RejectedJobs> rejections;
  for (std::size_t shape = 0; shape < totals.size(); ++shape) {
    const RequestTotal& total = totals[shape];
    if (total.jobs == 0) continue;
    const double size = to_gpus(trace.requests[shape].gpus);
    gpus += size * static_cast<double>(total.jobs);
    profile.gpu_hours += size * total.seconds / 3600;
    work += size * total.seconds_in_window;
    if (cluster == nullptr || make_shape(trace.requests[shape], *cluster).can_run()) {
      runnable_work += size * total.seconds_in_window;
    } else {
      rejected += total.jobs;
      RejectedJobs& alike = rejections[why_rejected(trace.requests[shape], *cluster)];
      if (alike.count == 0) alike.first = *total.first;
      alike.count += total.jobs;
    }
  }
  if (profile.gpu_jobs > 0) profile.gpus_mean = gpus / static_cast<double>(profile.gpu_jobs);
  const double window = profile.days * 86400;
  profile.mean_demand = work / window;
  profile.sizes = size_bins(trace, totals);
  if (cluster == nullptr) return;
  const double capacity = to_gpus(cluster->capacity_of(device_class));
  profile.on_cluster = {capacity, runnable_work / window / capacity, rejected, std::move(rejections)};
}

std::optional<SimTime> last_arrival_for(const Trace& trace, Accelerator device_class) {
  const auto last = std::find_if(trace.jobs.rbegin(), trace.jobs.rend(), [&](const auto& job) {
    return is_gpu_job(trace, job) && trace.requests[job.shape].accelerator == device_class;
  });
  return last == trace.jobs.rend() ? std::nullopt : std::optional(last->arrival);
}

}  // namespace

Profile profile_of(const Trace& trace, const Cluster* cluster) {
  Profile profile{.skipped = trace.skipped};
  std::vector<RequestTotal> totals(trace.requests.size());
  SpreadCounter run_times(trace.jobs.size());
  SpreadCounter waits(trace.recorded_waits.size());
  ArrivalCounter arrivals((trace.origin.value_or(SimTime{}) % 24h + 24h) % 24h);
  for (const char* label : run_time_labels) profile.run_times.push_back({label});
  const bool has_only_npus = !last_arrival_for(trace, Accelerator::gpu) && last_arrival_for(trace, Accelerator::npu);
  const Accelerator device_class = has_only_npus ? Accelerator::npu : Accelerator::gpu;
  const SimTime last = last_arrival_for(trace, device_class).value_or(SimTime{});
  for (const Submission& job : trace.jobs) {
    if (!is_gpu_job(trace, job)) {
      profile.cpu_jobs += job.duration > SimTime{} || !trace.has_times ? 1 : 0;
      continue;
    }
    if (trace.requests[job.shape].accelerator != device_class) {
      ++profile.npu_jobs;
      continue;
    }
    ++profile.gpu_jobs;
    RequestTotal& total = totals[job.shape];
    if (total.jobs++ == 0) total.first = &job;
    if (!trace.has_times) continue;
    const double seconds = rough_seconds(job.duration);
    total.seconds += seconds;
    total.seconds_in_window += rough_seconds(std::min(time_held(job), last - job.arrival));
    profile.jobs_with_estimate += job.estimate > SimTime{} ? 1 : 0;
    profile.jobs_over_limit += job.duration > job.limit ? 1 : 0;
    Bin& bin = profile.run_times[run_time_bin(job.duration)];
    ++bin.jobs;
    bin.gpu_hours += static_cast<double>(trace.requests[job.shape].gpus) * seconds * (1.0 / 3600 / one_gpu);
    run_times.add(job.duration);
    arrivals.add(job.arrival);
    if (const auto wait = trace.recorded_wait(job.row)) waits.add(*wait);
  }
  for (const Job& job : trace.pending) {
    if (trace.requests[job.shape].gpus > 0) waits.add(trace.recorded_waits[job.row]);
  }
  profile.run_time = run_times.finish();
  profile.recorded_wait = waits.finish();
  arrivals.finish(profile);
  add_totals(trace, totals, cluster, device_class, profile);
  profile.rows = std::ssize(trace.jobs);
  const std::int64_t never_ran = profile.rows - profile.gpu_jobs - profile.npu_jobs - profile.cpu_jobs;
  for (const auto& [reason, count] : trace.skipped) profile.rows += count;
  if (never_ran > 0) profile.skipped["that never ran, or ran for no time"] = never_ran;
  return profile;
}

}  // namespace farm::experiments::traces
