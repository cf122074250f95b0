#include "engine/workload/replay/replay.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <span>
#include <utility>

#include "engine/model/errors.hpp"
#include "engine/workload/distributions/estimates.hpp"
#include "engine/workload/replay/arrival_sorter.hpp"
#include "engine/workload/sampling/arrivals.hpp"

namespace farm {
namespace {

/// Builds a run's list from jobs of a trace.
class TraceListBuilder {
 public:
  TraceListBuilder(const TraceJobs& jobs, std::int32_t count, double estimate_error, Seed seed)
      : jobs_(jobs), estimator_(estimate_error, seed, "estimates") {
    list_.jobs.reserve(count);
  }

  void add(std::int32_t index, SimTime arrival) {
    Submission& job = list_.jobs.emplace_back();
    jobs_.copy(index, job);
    job.arrival = arrival;
    invented_.count(job, estimator_.complete(job, index));
  }

  /// A job from before the window, whose own window measures it.
  void carry_over(std::int32_t index) {
    Submission& job = list_.jobs.emplace_back(jobs_[index]);
    job.measured = false;
    estimator_.complete(job, index);
  }

  JobList finish(const StartingState* start = nullptr) {
    list_.start = start;
    list_.totals.invented_estimates = invented_.value();
    return std::move(list_);
  }

 private:
  const TraceJobs& jobs_;
  Estimator estimator_;
  InventedShare invented_;
  JobList list_;
};

}  // namespace

Replay::Replay(const WorkloadSettings& settings, Catalog& catalog)
    : jobs_(settings.trace, settings, "workload.trace", catalog),
      periods_{{.end = jobs_.size()}},
      has_windows_(settings.windows.has_value()),
      jitter_(settings.jitter),
      estimate_error_(settings.estimate_error) {
  catalog.count(jobs_.uses(), 1);
  if (settings.windows) cut_into_windows(*settings.windows, catalog);
  if (!settings.load && !settings.rate) return;
  const std::string key = settings.load ? "workload.load" : "workload.rate";
  for (Period& period : periods_) {
    if (span_of(period) == SimTime{0}) {
      throw InputError(fmt::format("all jobs of {} arrive at once, so it cannot be stretched", name_of(period)),
                       {.key = key, .advice = has_windows_ ? "use longer windows" : "leave this key out"});
    }
    period.stretch =
        settings.load ? stretch_to_load(period, settings, catalog) : stretch_to_rate(period, *settings.rate);
    if (!(period.stretch * to_seconds(span_of(period)) <= to_seconds(latest_arrival))) {
      throw InputError(fmt::format("{} would be stretched over more than 9,000 years", name_of(period)),
                       {.key = key, .advice = "raise it"});
    }
  }
}

void Replay::cut_into_windows(SimTime length, Catalog& catalog) {
  const auto since_first = [&](std::int32_t index) { return jobs_.arrival(index) - jobs_.arrival(0); };
  periods_.clear();
  for (std::int32_t index = 0; index < jobs_.size(); ++index) {
    if (periods_.empty() || since_first(index) / length != since_first(index - 1) / length) {
      periods_.push_back({.first = index});
    }
    periods_.back().end = index + 1;
  }
  if (periods_.size() > 1 && since_first(jobs_.size() - 1) % length < length / 2) {
    catalog.notes.push_back(fmt::format("workload.windows: skipped the last {} jobs, which cover under half a window",
                                        jobs_.size() - periods_.back().first));
    periods_.pop_back();
  }
}

void Replay::open_windows(const Trace& trace, std::span<const ShapeId> shapes) {
  if (trace.recorded_waits.empty()) return;
  std::vector<std::int32_t> firsts;
  firsts.reserve(periods_.size());
  for (const Period& period : periods_) firsts.push_back(period.first);
  openings_.emplace(trace, jobs_, firsts, shapes);
}

// Use after the last arrival is outside the window, so the work inside it is a concave, piecewise linear function of
// the stretch. Newton's method from above meets the root exactly, in a few steps.
double Replay::stretch_to_load(const Period& period, const WorkloadSettings& settings, const Catalog& catalog) const {
  const SimTime last = jobs_.arrival(period.end - 1);
  std::int32_t first_measured = period.first;
  while (first_measured + 1 < period.end && !jobs_[first_measured].measured) ++first_measured;
  const double window = to_seconds(last - jobs_.arrival(first_measured));

  struct Use {
    double ended = 0;    ///< GPU-seconds of the jobs that end inside the window.
    double growing = 0;  ///< Those of the other jobs, for each unit of stretch.
  };
  const auto work_at = [&](double stretch) {
    Use work;
    for (std::int32_t index = period.first; index < period.end; ++index) {
      const Submission job = jobs_[index];
      const double room = to_seconds(last - job.arrival);
      const double held = to_seconds(time_held(job));
      const bool ends = held <= stretch * room;
      (ends ? work.ended : work.growing) += catalog.load_of(job.shape) * (ends ? held : room);
    }
    return work;
  };

  const double wanted = gpus_wanted(*settings.load, settings, catalog) * window;
  if (const double most = work_at(0).growing; most <= wanted) {
    const double highest = most > 0 ? *settings.load * most / wanted : 0;
    throw InputError(
        fmt::format("{} cannot reach a load of {}: however closely its jobs arrive, the load stays below {:.3g}",
                    name_of(period), *settings.load, highest),
        {.key = "workload.load", .advice = "lower the load, use a smaller cluster, or set workload.mode: sample"});
  }
  for (double stretch = std::numeric_limits<double>::max();;) {
    const Use work = work_at(stretch);
    const double next = work.ended / (wanted - work.growing);
    if (!(next < stretch * (1 - 1e-12))) return next;
    stretch = next;
  }
}

double Replay::stretch_to_rate(const Period& period, double rate) const {
  return (period.end - period.first - 1) / rate * seconds_per_hour / to_seconds(span_of(period));
}

std::string Replay::name_of(const Period& period) const {
  if (!has_windows_) return "the trace";
  return fmt::format("window {} of the trace ({} jobs)", &period - periods_.data(), period.end - period.first);
}

std::int64_t Replay::expected_jobs() const {
  std::int32_t most = 0;
  for (const Period& period : periods_) most = std::max(most, period.end - period.first);
  return most;
}

[[gnu::flatten]] JobList Replay::draw(Seed seed) const {
  if (has_windows_ && seed.replication >= periods_.size()) {
    throw RunError(fmt::format("replication {} has no window; the trace has {}", seed.replication, periods_.size()));
  }
  const Period& period = periods_[has_windows_ ? seed.replication : 0];
  const SimTime origin = jobs_.arrival(period.first);
  const auto arrival_of = [&](std::int32_t index) {
    const SimTime own = jobs_.arrival(index);
    if (period.stretch == 1) return own;
    return origin + SimTime{static_cast<std::int64_t>(static_cast<double>((own - origin).count()) * period.stretch)};
  };

  TraceListBuilder builder(jobs_, period.end - period.first, estimate_error_, seed);
  if (has_windows_ || seed.replication == 0 || jitter_ == SimTime{0}) {
    const LoggedStates::Opening* opening = openings_ && period.first > 0 ? &(*openings_)[seed.replication] : nullptr;
    if (opening != nullptr) {
      for (const std::int32_t index : opening->present) builder.carry_over(index);
    }
    for (std::int32_t index = period.first; index < period.end; ++index) builder.add(index, arrival_of(index));
    return builder.finish(opening != nullptr ? &opening->state : nullptr);
  }
  Random random(seed, "jitter");
  ArrivalSorter sorter;
  const auto take = [&](const ArrivalSorter::Entry& entry) { builder.add(entry.index, entry.arrival); };
  for (std::int32_t index = period.first; index < period.end; ++index) {
    const SimTime earliest = arrival_of(index) - jitter_;
    sorter.release(earliest, take);
    sorter.add(max_time(origin, earliest + SimTime{random.below(2 * jitter_.count() + 1)}), index);
  }
  sorter.release(never, take);
  return builder.finish();
}

TraceBatch::TraceBatch(const WorkloadSettings& settings, Catalog& catalog)
    : jobs_(settings.trace, settings, "workload.trace", catalog), estimate_error_(settings.estimate_error) {
  catalog.count(jobs_.uses(), 1);
}

JobList TraceBatch::draw(Seed seed) const {
  TraceListBuilder builder(jobs_, jobs_.size(), estimate_error_, seed);
  for (std::int32_t index = 0; index < jobs_.size(); ++index) builder.add(index, SimTime{0});
  JobList list = builder.finish();
  if (seed.replication > 0) Random(seed, "batch order").shuffle(std::span(list.jobs));
  return list;
}

}  // namespace farm
