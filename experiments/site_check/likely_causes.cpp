#include "experiments/site_check/likely_causes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace farm::experiments {
namespace {

std::vector<float> logged_waits(const ReplayedLog& log) {
  std::vector<float> waits;
  waits.reserve(log.jobs.size());
  for (const ReplayedLog::LoggedJob& job : log.jobs) waits.push_back(static_cast<float>(job.wait));
  return waits;
}

std::size_t resource_of(const ReplayedLog::LoggedJob& job) { return job.shares[0] > 0 ? 0 : 1; }

}  // namespace

UseOverTime::UseOverTime(const ReplayedLog& log, std::span<const float> waits, std::size_t resource) {
  std::vector<std::pair<double, double>> changes;
  for (std::size_t place = 0; place < waits.size(); ++place) {
    const ReplayedLog::LoggedJob& job = log.jobs[place];
    changes.emplace_back(job.arrival + waits[place], job.shares[resource]);
    changes.emplace_back(job.arrival + waits[place] + job.run_time, -job.shares[resource]);
  }
  std::ranges::sort(changes);
  Step last{changes.front().first, 0, 0};
  for (const auto& [time, change] : changes) {
    if (time - last.time > 1) peak_ = std::max(peak_, last.share);
    steps_.push_back(last = {time, last.share + change, last.before + last.share * (time - last.time)});
  }
}

double UseOverTime::until(double time) const {
  const auto after = std::ranges::upper_bound(steps_, time, {}, &Step::time);
  return after == steps_.begin() ? 0 : after[-1].before + after[-1].share * (time - after[-1].time);
}

LikelyCauses::LikelyCauses(const ReplayedLog& log)
    : log_(log), real_(schedule_of(log, logged_waits(log))), simulated_(schedule_of(log, log.waits.front())) {}

LikelyCauses::Schedule LikelyCauses::schedule_of(const ReplayedLog& log, std::vector<float> waits) {
  std::array use{UseOverTime(log, waits, 0), UseOverTime(log, waits, 1)};
  return {std::move(waits), std::move(use)};
}

double LikelyCauses::fullness(const Schedule& schedule, std::span<const int> jobs) const {
  double held = 0;
  double waited = 0;
  for (const int place : jobs) {
    const ReplayedLog::LoggedJob& job = log_.jobs[place];
    const double wait = schedule.waits[place];
    held += schedule.use[resource_of(job)].between(job.arrival, job.arrival + wait);
    waited += wait;
  }
  return waited > 0 ? held / waited : 1;
}

bool LikelyCauses::is_missing_at_first(std::span<const int> jobs) const {
  double early = 0;
  double all = 0;
  for (const int place : jobs) {
    const double missing = real_.waits[place] - simulated_.waits[place];
    all += missing;
    if (place < std::ssize(log_.jobs) / 10) early += missing;
  }
  return all > 0 && early > all / 2;
}

std::string LikelyCauses::of(std::span<const int> jobs, bool are_too_short, bool are_all_off_alike) const {
  constexpr double fairly_full = 0.75;
  constexpr double overfull = 1.02;
  for (const std::size_t resource : {0, 1}) {
    if (const double peak = real_.use[resource].peak(); !are_too_short && peak > overfull) {
      return fmt::format("the log's jobs held up to {:.0f}% of the model's {}, so nodes are missing or were shared",
                         100 * peak, resource == 0 ? "GPUs" : "CPUs");
    }
  }
  if (are_too_short && is_missing_at_first(jobs)) {
    return "most of the gap is at the start of the log, so the cluster was busy with jobs that the log lacks";
  }
  const double full = fullness(are_too_short ? real_ : simulated_, jobs);
  if (full < fairly_full && are_too_short) {
    return fmt::format(
        "they really waited while the cluster was {:.0f}% full, which points to a limit, a reservation, nodes that "
        "were down, or jobs that the log lacks",
        100 * full);
  }
  if (full < fairly_full) {
    return fmt::format(
        "the model has them wait while the cluster is {:.0f}% full, which points to a limit, a partition or a "
        "reservation that was looser at the time",
        100 * full);
  }
  return are_all_off_alike ? "the cluster is full while they wait, and a small difference in its nodes or in "
                             "backfilling then moves waits a lot"
                           : "the cluster is full while they wait, so their place in the queue differs: check the "
                             "priority weights, the shares, and usage from before the log";
}

}  // namespace farm::experiments
