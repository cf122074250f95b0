#include "engine/workload/inputs/settings.hpp"

#include <algorithm>
#include <cmath>

#include "engine/workload/distributions/require.hpp"

namespace farm {
namespace {

void refuse_if(bool wrong, const std::string& found, const std::string& key, const std::string& advice) {
  if (wrong) throw InputError(found, {.key = key, .advice = advice});
}

void check_ranges(const WorkloadSettings& settings) {
  require_within(static_cast<double>(settings.jobs), 1, most_jobs, "workload.jobs");
  require_within(settings.warmup, 0, 0.99, "workload.warmup");
  require_within(settings.estimate_error, 1, 1e6, "workload.estimate_error");
  require_within(settings.estimate_noise, 1, 1e6, "workload.estimate_noise");
  require_within(to_seconds(settings.jitter), 0, to_seconds(longest_time), "workload.jitter");
  if (settings.load) require_positive(*settings.load, "workload.load");
  if (settings.rate) require_positive(*settings.rate, "workload.rate");
  if (settings.load_on) require_positive(*settings.load_on, "workload.load_on");
  if (settings.windows) require_positive(to_seconds(*settings.windows), "workload.windows");
}

}  // namespace

Request Elasticity::applied_to(Request request) const {
  if (!request.has_whole_gpus() || request.min_gpus > 0 || request.max_gpus > 0) return request;
  const double asked = to_gpus(request.gpus);
  const double least = std::max<double>(std::ceil(asked / factor), min_gpus);
  const double most = std::min<double>(std::floor(asked * factor), max_gpus);
  request.min_gpus = static_cast<Milli>(std::min(least, asked)) * one_gpu;
  request.max_gpus = static_cast<Milli>(std::max(most, asked)) * one_gpu;
  return request;
}

void check_settings(const WorkloadSettings& settings) {
  check_ranges(settings);
  const Mode mode = settings.mode;
  const bool has_trace = settings.trace != nullptr;
  refuse_if(!has_trace && settings.mix.empty(), "the workload has no jobs", "workload",
            "give it a mix, such as mix: {training: 1}, or a trace");
  refuse_if(has_trace && !settings.mix.empty(), "the workload has both a trace and a mix", "workload.trace",
            "to mix the trace with others, declare it under sources");
  refuse_if(mode == Mode::replay && !has_trace, "a replay needs a trace", "workload.mode",
            "give workload.trace, or use mode sample");
  refuse_if(settings.load && settings.rate, "both load and rate are given", "workload.rate", "keep one");
  refuse_if(mode == Mode::sample && !settings.load && !settings.rate, "a sample needs a load or a rate", "workload",
            "give one, such as load: 0.7");
  refuse_if(mode == Mode::fill && settings.rate, "a fill has no clock, and so no rate", "workload.rate", "give a load");
  refuse_if(mode != Mode::replay && settings.windows, "only a replay has windows", "workload.windows", "leave it out");
}

}  // namespace farm
