#include "engine/workload/fit.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <utility>
#include <vector>

#include "engine/model/errors.hpp"
#include "engine/workload/sampling/arrivals.hpp"

namespace farm {
namespace {

using FittedJobs = std::vector<const Submission*>;

double significant(double value, int digits = 4) {
  if (value <= 0) return 0;
  const int exponent = static_cast<int>(std::floor(std::log10(value))) + 1 - digits;
  // Dividing by an exact power of ten gives the double nearest to the decimal.
  const double power = std::pow(10.0, std::abs(exponent));
  return exponent < 0 ? std::round(value * power) / power : std::round(value / power) * power;
}

double mean_of(const std::vector<double>& values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

/// Between each value and the one `lag` later.
double autocovariance(const std::vector<double>& values, std::size_t lag) {
  const double mean = mean_of(values);
  double sum = 0;
  for (std::size_t i = lag; i < values.size(); ++i) sum += (values[i] - mean) * (values[i - lag] - mean);
  return sum / static_cast<double>(values.size());
}

/// By nearest rank.
double quantile_of(const std::vector<double>& sorted, double probability) {
  const double rank = std::ceil(probability * static_cast<double>(sorted.size()));
  return sorted[static_cast<std::size_t>(std::max(rank, 1.0)) - 1];
}

Quantiles fit_quantiles(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  Quantiles quantiles{.mean = significant(mean_of(values))};
  for (const double probability : fitted_probabilities) {
    quantiles.points.push_back({probability, significant(quantile_of(values, probability))});
  }
  return quantiles;
}

template <class T>
std::vector<Weighted<T>> shares_of(const std::map<T, double>& amounts) {
  double total = 0;
  for (const auto& entry : amounts) total += entry.second;
  std::vector<Weighted<T>> shares;
  shares.reserve(amounts.size());
  for (const auto& [value, amount] : amounts) shares.push_back({value, significant(amount / total)});
  return shares;
}

SizeClass fit_class(const Trace& trace, const FittedJobs& jobs, std::size_t all_jobs) {
  std::vector<double> durations;
  std::vector<double> estimate_factors;
  std::map<double, double> time_by_size;
  std::map<int, double> priorities;
  std::size_t inference_jobs = 0;
  double gpus = 0;
  double gpu_memory = 0;
  double cpus = 0;
  double memory = 0;
  for (const Submission* job : jobs) {
    const Request& request = trace.requests[job->shape];
    durations.push_back(to_seconds(job->duration));
    if (job->estimate > SimTime{0}) estimate_factors.push_back(to_seconds(job->estimate) / durations.back());
    // Workers' shares may total a fraction above one GPU, which no job without workers can ask for.
    time_by_size[request.gpus < one_gpu ? to_gpus(request.gpus) : std::round(to_gpus(request.gpus))] +=
        durations.back();
    priorities[job->priority] += 1;
    inference_jobs += job->type == JobType::inference ? 1 : 0;
    gpus += to_gpus(request.gpus);
    gpu_memory += static_cast<double>(request.gpu_memory);
    cpus += static_cast<double>(request.cpus) / one_cpu;
    memory += static_cast<double>(request.memory);
  }
  const auto count = static_cast<double>(jobs.size());
  SizeClass size{.share = significant(count / static_cast<double>(all_jobs)),
                 // Weighting sizes by run time, not by count, keeps the class's GPU time.
                 .gpus = Empirical{shares_of(time_by_size)},
                 .gpu_memory = Constant{std::round(significant(gpu_memory / count))},
                 .cpus = Constant{significant(cpus / gpus)},
                 .cpus_are_per_gpu = true,
                 .memory = Constant{std::round(significant(memory / gpus))},
                 .memory_is_per_gpu = true,
                 .duration = fit_quantiles(std::move(durations)),
                 .type = 2 * inference_jobs > jobs.size() ? JobType::inference : JobType::training};
  if (2 * estimate_factors.size() > jobs.size()) size.estimate_factor = fit_quantiles(std::move(estimate_factors));
  constexpr std::size_t most_priorities = 8;
  if (priorities.size() <= most_priorities && (priorities.size() > 1 || !priorities.contains(0))) {
    size.priority = shares_of(priorities);
  }
  return size;
}

std::vector<SizeClass> fit_classes(const Trace& trace, const FittedJobs& jobs) {
  const auto gpus_of = [&](const Submission* job) { return trace.requests[job->shape].gpus; };
  std::map<Milli, std::size_t> counts;
  for (const Submission* job : jobs) ++counts[gpus_of(job)];
  const std::size_t common = std::max<std::size_t>(50, jobs.size() / 50);
  // Rare sizes come just before the power of two that bounds them.
  std::map<std::pair<Milli, bool>, FittedJobs> classes;
  for (const Submission* job : jobs) {
    const Milli gpus = gpus_of(job);
    const bool is_common = counts[gpus] >= common;
    Milli bound = one_gpu - 1;
    if (gpus >= one_gpu) bound = one_gpu << static_cast<int>(std::ceil(std::log2(to_gpus(gpus))));
    classes[{is_common ? gpus : bound, is_common}].push_back(job);
  }
  std::vector<SizeClass> sizes;
  sizes.reserve(classes.size());
  for (const auto& entry : classes) sizes.push_back(fit_class(trace, entry.second, jobs.size()));
  return sizes;
}

/// Arrivals over time covered, for each hour of the day. Empty for a log too short to show a cycle.
std::vector<double> fit_daily(const std::vector<double>& times) {
  const double span = times.back() - times.front();
  if (span < 7 * seconds_per_day) return {};
  const auto hour_of = [](double time) {
    return (static_cast<std::int64_t>(std::floor(time / seconds_per_hour)) % 24 + 24) % 24;
  };
  std::vector<double> hours(24, std::floor(span / seconds_per_day));
  const auto extra_hours = static_cast<int>(std::fmod(span, seconds_per_day) / seconds_per_hour);
  for (int extra = 0; extra <= extra_hours; ++extra) hours[(hour_of(times.front()) + extra) % 24] += 1;
  std::vector<double> rates(24);
  for (const double time : times) rates[hour_of(time)] += 1 / hours[hour_of(time)];
  const double mean = mean_of(rates);
  for (double& rate : rates) rate = std::round(100 * rate / mean) / 100;
  return rates;
}

/// The variance of the counts in periods of that length, over their mean; 1 for a Poisson process.
double dispersion_of(const std::vector<double>& times, double period) {
  const auto period_of = [&](double time) { return std::floor((time - times.front()) / period); };
  double squares = 0;
  double count = 0;
  for (std::size_t i = 0; i < times.size(); ++i) {
    if (i > 0 && period_of(times[i]) != period_of(times[i - 1])) count = 0;
    squares += 2 * count + 1;
    count += 1;
  }
  const auto total = static_cast<double>(times.size());
  return squares / total - total / (period_of(times.back()) + 1);
}

/// Always from the same draws, so that a fit can be repeated. The period is in mean gaps.
double simulated_dispersion(const Arrivals& arrivals, double period) {
  const Bursts bursts(arrivals, "arrivals");
  Random random({}, "fit");
  Bursts::State state = bursts.start(random);
  std::vector<double> times(500'000);
  for (double& time : times) {
    bursts.advance(state, random);
    time = state.time;
  }
  return dispersion_of(times, period);
}

/// The Pareto distribution of shape 1 with that E[K] and E[K^2] / E[K]. Its maximum keeps out the rare, vast bursts
/// that an open tail would add and no log shows.
Pareto burst_sizes(double mean, double size_met) {
  // With s the logarithm of maximum over minimum, E[K^2] / E[K]^2 is (sinh(s/2) / (s/2))^2.
  double low = 0;
  double high = 30;
  for (int step = 0; step < 40; ++step) {
    const double half = (low + high) / 4;
    (std::sinh(half) / half < std::sqrt(size_met / mean) ? low : high) = 2 * half;
  }
  const double minimum = mean * -std::expm1(-high) / high;
  return {.minimum = significant(minimum, 3), .shape = 1, .maximum = significant(minimum * std::exp(high), 3)};
}

// With a share f of the time in bursts of K jobs, a gap inside a burst has mean f (in mean gaps), the gaps' squared
// coefficient of variation is 2f - 1 + 2(1 - f)^2 E[K], and counts over long periods have a dispersion of
// f^2 + (1 - f)^2 E[K^2] / E[K]. Bursts that outlast an hour lower that, which a few simulated rounds correct.
void fit_bursts(const std::vector<double>& times, Arrivals& arrivals) {
  std::vector<double> gaps(times.size() - 1);
  for (std::size_t i = 0; i < gaps.size(); ++i) gaps[i] = times[i + 1] - times[i];
  const double mean_gap = mean_of(gaps);
  if (mean_gap == 0) return;
  // An hour, unless the log is too short for that to show a variance, or too sparse or dense.
  const double period =
      std::clamp(std::min(seconds_per_hour / mean_gap, static_cast<double>(gaps.size()) / 50), 1.0, 1e3);
  const double dispersion = dispersion_of(times, period * mean_gap);
  if (dispersion < 1.5) return;

  const double variation = autocovariance(gaps, 0) / (mean_gap * mean_gap);
  std::sort(gaps.begin(), gaps.end());
  const double busy = std::min(quantile_of(gaps, 0.5) / mean_gap, 0.5);
  const double idle_squared = (1 - busy) * (1 - busy);
  const double size_for_gaps = (variation + 1 - 2 * busy) / (2 * idle_squared);
  double size_met = (dispersion - busy * busy) / idle_squared;  // E[K^2] / E[K]
  // A period shows no more than the jobs that fill it, so correcting has a bound.
  const double most_met = std::min(4 * size_met, 1e6);
  arrivals.burst_time = significant(busy, 2);
  for (int round = 0; round < 6; ++round) {
    if (round > 0) size_met *= dispersion / simulated_dispersion(arrivals, period);
    size_met = std::clamp(size_met, 1.1, most_met);
    // A few outages can give the gaps any spread, so the mean size stays within that of exponential sizes.
    const double size = std::max(1.05, std::min(size_for_gaps, size_met / 2));
    arrivals.burst_size = burst_sizes(size, size_met);
  }
}

/// Only a job that opens no burst can repeat the one before, and a repeat has nearly the same run time.
double fit_similarity(const FittedJobs& jobs, const Arrivals& arrivals) {
  std::vector<double> logs;
  logs.reserve(jobs.size());
  for (const Submission* job : jobs) logs.push_back(std::log(to_seconds(job->duration)));
  const Sampler size(bands_of(arrivals.burst_size));
  const double followers = 1 - size.mean_up_to(1) / size.mean();
  const double variance = autocovariance(logs, 0);
  if (followers <= 0 || variance < 1e-9) return 0;
  return std::round(100 * std::clamp(autocovariance(logs, 1) / variance / followers, 0.0, 0.95)) / 100;
}

Arrivals fit_arrivals(FittedJobs jobs) {
  // A log often opens with a trickle of jobs that outlasted its start, or with all of them at its first instant.
  const SimTime opening = jobs[jobs.size() / 100]->arrival;
  std::erase_if(jobs, [&](const Submission* job) { return job->arrival <= opening; });
  constexpr std::size_t fewest_jobs = 100;
  if (jobs.size() < fewest_jobs || jobs.front()->arrival == jobs.back()->arrival) return {};

  std::vector<double> times;
  times.reserve(jobs.size());
  for (const Submission* job : jobs) times.push_back(to_seconds(job->arrival));
  Arrivals arrivals{.daily = fit_daily(times)};
  arrivals.blend_daily = !arrivals.daily.empty();
  const DailyCycle cycle(arrivals.daily);
  for (double& time : times) time = cycle.to_even(time);
  fit_bursts(times, arrivals);
  arrivals.similarity = fit_similarity(jobs, arrivals);
  return arrivals;
}

}  // namespace

Source fit_source(const Trace& trace, SimTime from) {
  FittedJobs jobs;
  for (const Submission& job : trace.jobs) {
    if (job.arrival >= from && job.duration > SimTime{0} && trace.requests[job.shape].gpus > 0) jobs.push_back(&job);
  }
  if (jobs.empty()) {
    throw InputError("the trace has no job that asks for a GPU and has a run time, so there is nothing to fit",
                     {.advice = "check its duration and gpus columns"});
  }
  return {.sizes = fit_classes(trace, jobs), .arrivals = fit_arrivals(jobs)};
}

}  // namespace farm
