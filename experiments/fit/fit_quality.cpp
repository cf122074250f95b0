#include "experiments/fit/fit_quality.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "analysis/statistics/readable.hpp"
#include "experiments/traces/describe/profile.hpp"

namespace farm::experiments {
namespace {

constexpr double fit_tolerance = 0.25;
constexpr std::int64_t jobs_to_draw = 400'000;

template <class Property>
std::vector<double> sorted_property(const Trace& trace, Property property) {
  std::vector<double> values;
  for (const Submission& job : trace.jobs) {
    if (traces::is_gpu_job(trace, job)) values.push_back(property(trace.requests[job.shape], job));
  }
  std::ranges::sort(values);
  return values;
}

/// Fitted numbers are rounded to four digits, so values within a thousandth of each other count as equal.
template <class Property>
double distance_between(const Trace& trace, const Trace& drawn, Property property) {
  const std::vector<double> one = sorted_property(trace, property);
  const std::vector<double> other = sorted_property(drawn, property);
  const auto largest_lead = [](const std::vector<double>& ahead, const std::vector<double>& behind) {
    double largest = 0;
    std::size_t passed = 0;
    for (std::size_t place = 0; place < ahead.size(); ++place) {
      while (passed < behind.size() && behind[passed] <= 1.001 * ahead[place]) ++passed;
      largest = std::max(largest, static_cast<double>(place + 1) / static_cast<double>(ahead.size()) -
                                      static_cast<double>(passed) / static_cast<double>(behind.size()));
    }
    return largest;
  };
  return std::max(largest_lead(one, other), largest_lead(other, one));
}

}  // namespace

Trace drawn_trace(const Workload& workload, Seed seed) {
  Trace trace{.jobs = workload.draw(seed).jobs, .names = workload.names(), .has_times = workload.mode() != Mode::fill};
  for (const Shape& shape : workload.shapes()) trace.requests.push_back(shape.request);
  std::erase_if(trace.jobs, [](const Submission& job) { return !job.measured; });
  for (std::int32_t row = 0; row < std::ssize(trace.jobs); ++row) trace.jobs[row].row = row;
  return trace;
}

bool FitMeasure::is_close() const {
  return std::abs(of_source / of_trace - 1) <= fit_tolerance || of_source == of_trace;
}

FitQuality fit_quality(const Trace& trace, const Source& source) {
  const traces::Profile real = traces::profile_of(trace);
  const double rate = static_cast<double>(real.gpu_jobs) / real.days / 24;
  const WorkloadSettings settings{.mode = rate > 0 ? Mode::sample : Mode::batch,
                                  .mix = {{.name = "fitted", .source = source}},
                                  .jobs = jobs_to_draw,
                                  .rate = rate > 0 ? std::optional(rate) : std::nullopt};
  const Cluster roomy({{.count = most_gpus / most_gpus_per_node, .type = {.gpus = most_gpus_per_node}}});
  const Trace drawn = drawn_trace(Workload(settings, roomy), Seed{});
  const traces::Profile made = traces::profile_of(drawn);

  FitQuality quality{.jobs = real.gpu_jobs, .drawn_jobs = made.gpu_jobs, .rate = rate};
  const auto measure = [&](const char* name, const char* units, auto of) {
    if (std::isfinite(of(real))) quality.measures.push_back({name, units, of(real), of(made)});
  };
  measure("mean GPUs", "", [](const traces::Profile& p) { return p.gpus_mean; });
  measure("GPU-hours a job", "",
          [](const traces::Profile& p) { return p.gpu_hours / static_cast<double>(p.gpu_jobs); });
  measure("mean run time", "s", [](const traces::Profile& p) { return p.run_time.mean; });
  measure("median run time", "s", [](const traces::Profile& p) { return p.run_time.percentiles[1]; });
  measure("p90 run time", "s", [](const traces::Profile& p) { return p.run_time.percentiles[2]; });
  measure("p99 run time", "s", [](const traces::Profile& p) { return p.run_time.percentiles[3]; });
  measure("gap variation", "", [](const traces::Profile& p) { return p.gap_variation; });
  measure("hourly variance over mean", "", [](const traces::Profile& p) { return p.hourly_dispersion; });
  quality.run_time_distance =
      distance_between(trace, drawn, [](const Request&, const Submission& job) { return to_seconds(job.duration); });
  quality.size_distance =
      distance_between(trace, drawn, [](const Request& request, const Submission&) { return to_gpus(request.gpus); });
  return quality;
}

std::string fit_quality_text(const FitQuality& quality) {
  using analysis::readable;
  std::string text = fmt::format("# Fitted to {}, and checked on {} drawn from it.\n# {:26}{:>11}{:>11}{:>7}\n",
                                 analysis::counted(quality.jobs, "GPU job"),
                                 readable(static_cast<double>(quality.drawn_jobs)), "", "trace", "source", "ratio");
  std::vector<std::string> far;
  for (const FitMeasure& measure : quality.measures) {
    text += fmt::format("# {:26}{:>11}{:>11}{:>7}\n", measure.name, readable(measure.of_trace, measure.units),
                        readable(measure.of_source, measure.units),
                        measure.of_trace > 0 ? fmt::format("{:.2f}", measure.of_source / measure.of_trace) : "-");
    if (!measure.is_close()) far.push_back(measure.name);
  }
  text += fmt::format("# Largest gap between the distributions: {:.1f}% of jobs by run time, {:.1f}% by GPUs.\n",
                      100 * quality.run_time_distance, 100 * quality.size_distance);
  text += far.empty() ? fmt::format("# Every statistic above is matched within {:.0f}%.\n", 100 * fit_tolerance)
                      : fmt::format(
                            "# Off by over {:.0f}%: {}.\n# If the log has a quiet start or long gaps, fit a steady "
                            "part with --set from= and until=.\n",
                            100 * fit_tolerance, fmt::join(far, ", "));
  text += "# Not kept: users, projects, workers, GPU models, pools, time limits, and any trend over weeks.\n";
  if (quality.rate > 0)
    text +=
        fmt::format("# For the trace's own pace, use  workload: {{mix: {{fitted: 1}}, rate: {:.4g}}}\n", quality.rate);
  return text;
}

}  // namespace farm::experiments
