#include "experiments/traces/shaping.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/sort/spreadsort/integer_sort.hpp>
#include <cmath>
#include <tuple>

#include "engine/model/errors.hpp"
#include "experiments/text/dates.hpp"
#include "experiments/text/quantities.hpp"
#include "experiments/text/strings.hpp"
#include "experiments/traces/trace_builder.hpp"

namespace farm::experiments::traces {
namespace {

constexpr SimTime one_day = std::chrono::days{1};

/// A bound of the window, on the trace's clock.
SimTime window_bound(const Trace& trace, std::string_view key, const std::string& text) {
  if (const auto span = parse_duration(text)) return trace.jobs.front().arrival + *span;
  if (const auto date = parse_date(text)) return date->since_epoch - trace.origin.value_or(SimTime{});
  throw InputError(fmt::format("{} is {}, which is neither a duration nor a date", key, in_quotes(text)),
                   {.key = std::string(key), .advice = "write it like 30d or 2024-01-31"});
}

void cut_to_window(Trace& trace, const Shaping& shaping) {
  if (!trace.has_times) throw InputError("from and until need a trace with times");
  const SimTime from = shaping.from.empty() ? -never : window_bound(trace, "from", shaping.from);
  const SimTime until = shaping.until.empty() ? never : window_bound(trace, "until", shaping.until);
  const SimTime first = trace.jobs.front().arrival;
  const SimTime last = trace.jobs.back().arrival;
  const auto is_outside = [&](const Job& job) { return job.arrival < from || job.arrival >= until; };
  std::erase_if(trace.pending, is_outside);
  const auto count = std::erase_if(trace.jobs, is_outside);
  if (count > 0) trace.skipped["outside the window"] = static_cast<std::int64_t>(count);
  if (!trace.jobs.empty()) return;
  throw InputError("no job arrives between from and until",
                   {.key = shaping.from.empty() ? "until" : "from",
                    .advice = fmt::format("the trace has {:.1f} days of arrivals{}", to_seconds(last - first) / 86400,
                                          trace.origin ? " from " + date_text(*trace.origin) : "")});
}

/// Every so manyth job in order of size and run time, so that the share keeps the mix of both.
std::vector<Submission> even_share(const Trace& trace, double share) {
  std::vector<Submission> jobs = trace.jobs;
  std::ranges::sort(jobs, {}, [&](const Submission& job) {
    return std::tuple(trace.requests[job.shape].gpus, job.duration, job.row);
  });
  std::vector<Submission> kept;
  for (const Submission& job : jobs) {
    const auto seen = static_cast<double>(&job - jobs.data() + 1);
    if (std::lround(seen * share) > std::ssize(kept)) kept.push_back(job);
  }
  return kept;
}

/// Adds the jobs again as new rows, `shift` later and wrapped around within the trace's period.
void add_copies(Trace& trace, const std::vector<Submission>& jobs, int copy, SimTime shift, SimTime first,
                SimTime period) {
  for (Submission job : jobs) {
    const std::string id = fmt::format("{}~{}", trace.id_of(job.row), copy + 1);
    for (auto& [name, column] : trace.extras) column.push_back(std::string(column[job.row]));
    job.row = static_cast<std::int32_t>(trace.ids.size());
    job.arrival = first + (job.arrival - first + shift) % period;
    trace.ids.push_back(id);
    trace.jobs.push_back(job);
  }
}

void scale_up(Trace& trace, double scale, std::size_t rows) {
  const std::vector<Submission> whole = trace.jobs;
  const std::vector<Submission> part = even_share(trace, scale - std::floor(scale));
  const int copies = static_cast<int>(std::ceil(scale));
  const SimTime first = whole.front().arrival;
  const SimTime period = whole.back().arrival - first + SimTime{1};
  // Copies lie apart, so that bursts do not grow; by whole days if there are enough, to keep the daily cycle.
  SimTime step = period / copies;
  if (step > one_day) step -= step % one_day;
  while (trace.ids.size() < rows) trace.ids.push_back("");
  for (int copy = 1; copy < copies; ++copy) {
    add_copies(trace, copy + 1 <= scale ? whole : part, copy, copy * step, first, period);
  }
}

}  // namespace

void sort_by_arrival(std::vector<Submission>& jobs) {
  const auto is_earlier = [](const Job& one, const Job& other) {
    return one.arrival < other.arrival || (one.arrival == other.arrival && one.row < other.row);
  };
  if (std::ranges::is_sorted(jobs, is_earlier)) return;
  const auto leading_bits = [](const Job& job, unsigned dropped) { return job.arrival.count() >> dropped; };
  boost::sort::spreadsort::integer_sort(jobs.begin(), jobs.end(), leading_bits, is_earlier);
  // A radix sort stops once the arrivals agree, so ties may be in any order.
  for (auto tie = jobs.begin(); tie != jobs.end();) {
    const auto end = std::find_if(tie, jobs.end(), [&](const Job& job) { return job.arrival != tie->arrival; });
    if (end - tie > 1) std::sort(tie, end, is_earlier);
    tie = end;
  }
}

void shape(Trace& trace, const Shaping& shaping) {
  const std::size_t rows = std::max(trace.jobs.size(), trace.ids.size());
  if (!shaping.from.empty() || !shaping.until.empty()) cut_to_window(trace, shaping);
  if (shaping.scale == 1) return;
  const double wanted = shaping.scale * static_cast<double>(trace.jobs.size());
  if (!(wanted >= 1 && wanted <= most_trace_jobs)) {
    throw InputError(fmt::format("scale {} would give {:.0f} jobs", shaping.scale, std::floor(wanted)),
                     {.key = "scale", .advice = fmt::format("a trace has from 1 to {} jobs", most_trace_jobs)});
  }
  if (shaping.scale > 1) {
    scale_up(trace, shaping.scale, rows);
  } else {
    const auto before = std::ssize(trace.jobs);
    trace.jobs = even_share(trace, shaping.scale);
    trace.skipped["left out by scale"] = before - std::ssize(trace.jobs);
  }
  sort_by_arrival(trace.jobs);
  trace.recorded_waits.clear();
  trace.pending.clear();
}

}  // namespace farm::experiments::traces
