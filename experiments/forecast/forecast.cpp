#include "experiments/forecast/forecast.hpp"

#include <fmt/format.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <limits>
#include <span>
#include <utility>

#include "analysis/statistics/readable.hpp"
#include "engine/run/run.hpp"
#include "experiments/forecast/later_arrivals.hpp"
#include "experiments/replay/rejection_recorder.hpp"
#include "experiments/runner/execute/resources.hpp"

namespace farm::experiments {
namespace {

constexpr std::chrono::days longest_forecast{90};
constexpr double no_start = std::numeric_limits<double>::infinity();

class Futures {
 public:
  Futures(const Outset& outset, const PolicyFactory& make_policy, std::uint64_t seed)
      : outset_(outset),
        make_policy_(make_policy),
        seed_(seed),
        now_(outset.state().time),
        run_times_(outset.seen_runs()),
        arrivals_(outset.arrivals(), now_, outset.scenario().settings().workload.trace->origin.value_or(SimTime{})) {}

  const LaterArrivals& arrivals() const { return arrivals_; }

  /// Makes one future with arrivals up to the horizon, until the jobs have started. Gives their seconds from now.
  std::vector<double> starts(int future, SimTime horizon, std::span<const JobId> jobs,
                             const std::function<void(const RunState&)>& read = {}) const {
    const Seed seed{seed_, static_cast<std::uint32_t>(future)};
    Run run(outset_.scenario(), {.jobs = draw(seed, horizon), .start = &outset_.state()}, make_policy_, {.seed = seed});
    const RunState& state = run.simulation().state();
    const auto is_settled = [&](JobId job) {
      return state.lifetimes[job].start != never || state.states[job].phase == Phase::rejected;
    };
    try {
      for (auto next = jobs.begin(); next != jobs.end() && state.now < now_ + longest_forecast && run.advance();) {
        run.simulation().decide();
        next = std::find_if_not(next, jobs.end(), is_settled);
      }
    } catch (const Stalled&) {  // NOLINT(bugprone-empty-catch): the jobs that still wait have no start.
    }
    if (read) read(state);
    std::vector<double> seconds;
    for (const JobId job : jobs) {
      const SimTime start = state.lifetimes[job].start;
      seconds.push_back(start > now_ + longest_forecast ? no_start : to_seconds(start - now_));
    }
    return seconds;
  }

 private:
  std::vector<Submission> draw(Seed seed, SimTime horizon) const {
    std::vector<Submission> jobs = outset_.present();
    Random for_arrivals(seed, "later arrivals");
    arrivals_.draw(now_ + horizon, for_arrivals, jobs);
    Random for_run_times(seed, "run times");
    for (Submission& job : jobs) {
      if (!outset_.has_ended(job)) job.duration = run_times_.draw(job, job.duration, for_run_times);
    }
    // The copies have no terms of their own.
    for (Submission& job : std::span(jobs).subspan(outset_.present().size())) job.row = -1;
    return jobs;
  }

  const Outset& outset_;
  const PolicyFactory& make_policy_;
  std::uint64_t seed_;
  SimTime now_;
  RunTimes run_times_;
  LaterArrivals arrivals_;
};

/// The value that one more draw falls below with that chance. The values are sorted.
double percentile_of(std::span<const double> values, double chance) {
  const auto count = static_cast<double>(values.size());
  const double place = std::clamp(chance * (count + 1), 1.0, count) - 1;
  const double high = values[static_cast<std::size_t>(std::ceil(place))];
  if (high == no_start) return analysis::no_value;
  return std::round(std::lerp(values[static_cast<std::size_t>(place)], high, place - std::floor(place)));
}

/// A future without arrivals tells which jobs can start at all, and how long the queue lasts.
struct Pilot {
  std::vector<JobId> starters;
  SimTime horizon{};
};

Pilot fly_pilot(const Futures& futures, const Outset& outset, const Snapshot& snapshot, std::span<const JobId> jobs,
                Forecast& forecast) {
  RejectionRecorder rejections;
  SimTime longest_limit{};
  const std::vector<double> starts = futures.starts(0, {}, jobs, [&](const RunState& state) {
    RunOutput unused;
    rejections.report(state, unused);
    const auto is_unseated = [&](const auto& job) { return state.lifetimes[job.job].start != job.since; };
    if (const auto count = std::ranges::count_if(outset.state().running, is_unseated); count > 0) {
      forecast.notes.push_back(fmt::format("The model has no room for {}, so it differs from the site.",
                                           analysis::counted(count, "running job")));
    }
  });
  for (const Submission& job : outset.present()) longest_limit = max_time(longest_limit, job.estimate);
  Pilot pilot;
  double last = 0;
  for (std::size_t place = 0; place < jobs.size(); ++place) {
    if (starts[place] != no_start) {
      pilot.starters.push_back(jobs[place]);
      last = std::max(last, starts[place]);
      continue;
    }
    const auto cause = rejections.causes().find(jobs[place]);
    forecast.starts.push_back(
        {.job = &snapshot.jobs[outset.present()[jobs[place]].row],
         .obstacle = cause != rejections.causes().end()
                         ? "it asks for " + cause->second
                         : fmt::format("it does not start within {} days", longest_forecast.count())});
  }
  // Later arrivals may go first, and other futures have longer run times. The number of arrivals bounds the cost.
  const double most_arrivals = std::max(10'000.0, 2 * static_cast<double>(outset.present().size()));
  pilot.horizon = from_seconds(
      std::min({4 * last + to_seconds(longest_limit), to_seconds(longest_forecast),
                to_seconds(futures.arrivals().reach()), most_arrivals / futures.arrivals().jobs_per_second()}));
  return pilot;
}

/// As many futures as keep the work in bounds, judged by how many jobs the first ones took in.
int affordable_futures(const Outset& outset, const Futures& futures, double horizon,
                       const std::vector<std::vector<double>>& first) {
  constexpr double jobs_in_all = 100'000;
  double jobs = 0;
  for (const std::vector<double>& starts : first) {
    const double last = starts.empty() ? 0 : std::ranges::max(starts);
    jobs +=
        static_cast<double>(outset.present().size()) + futures.arrivals().jobs_per_second() * std::min(last, horizon);
  }
  return static_cast<int>(std::clamp<double>(jobs_in_all / jobs * fewest_futures, fewest_futures, 1000));
}

void add_percentiles(const Outset& outset, const Snapshot& snapshot, std::span<const JobId> jobs,
                     const std::vector<std::vector<double>>& by_future, Forecast& forecast) {
  std::vector<double> starts(by_future.size());
  for (std::size_t place = 0; place < jobs.size(); ++place) {
    for (std::size_t future = 0; future < starts.size(); ++future) starts[future] = by_future[future][place];
    std::ranges::sort(starts);
    forecast.starts.push_back({&snapshot.jobs[outset.present()[jobs[place]].row],
                               {percentile_of(starts, 0.1), percentile_of(starts, 0.5), percentile_of(starts, 0.9)}});
  }
}

}  // namespace

Forecast forecast_starts(const Outset& outset, const Snapshot& snapshot, const PolicyFactory& make_policy,
                         const ForecastOptions& options) {
  Forecast forecast;
  std::vector<bool> is_asked(snapshot.jobs.size());
  for (const std::int32_t place : options.jobs) {
    const LiveJob& job = snapshot.jobs[place];
    is_asked[place] = true;
    if (!job.obstacle.empty()) forecast.starts.push_back({.job = &job, .obstacle = job.obstacle});
  }
  std::vector<JobId> jobs;
  for (JobId job = 0; job < std::ssize(outset.present()); ++job) {
    if (is_asked[outset.present()[job].row]) jobs.push_back(job);
  }
  if (jobs.empty()) return forecast;

  const Futures futures(outset, make_policy, options.seed);
  const Pilot pilot = fly_pilot(futures, outset, snapshot, jobs, forecast);
  forecast.horizon = to_seconds(pilot.horizon);
  std::vector<std::vector<double>> by_future;
  const auto simulate_up_to = [&](int count) {
    by_future.resize(count);
    tbb::task_arena(available_threads()).execute([&] {
      tbb::parallel_for(std::exchange(forecast.futures, count), count, [&](int future) {
        by_future[future] = futures.starts(future + 1, pilot.horizon, pilot.starters);
      });
    });
  };
  simulate_up_to(options.futures.value_or(fewest_futures));
  if (!options.futures) simulate_up_to(affordable_futures(outset, futures, forecast.horizon, by_future));
  add_percentiles(outset, snapshot, pilot.starters, by_future, forecast);
  std::ranges::stable_sort(forecast.starts, {}, [](const LikelyStart& start) {
    return std::isnan(start.seconds[1]) ? no_start : start.seconds[1];
  });
  return forecast;
}

}  // namespace farm::experiments
