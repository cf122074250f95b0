#include "analysis/report/waiting.hpp"

#include <fmt/chrono.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <chrono>
#include <utility>

#include "analysis/statistics/readable.hpp"

namespace farm::analysis {
namespace {

std::vector<WaitAccount::Entry> largest_entries(const std::vector<double>& seconds) {
  constexpr std::size_t most = 5;
  std::vector<WaitAccount::Entry> entries;
  for (int job = 0; job < std::ssize(seconds); ++job) {
    if (seconds[job] > 0) entries.push_back({job, seconds[job]});
  }
  std::stable_sort(entries.begin(), entries.end(), [](const auto& a, const auto& b) { return a.seconds > b.seconds; });
  entries.resize(std::min(entries.size(), most));
  return entries;
}

std::vector<WaitAccount::Entry> longest_waits(const Schedule& schedule) {
  std::vector<double> waited(schedule.jobs.size());
  for (const Schedule::Wait& wait : schedule.waits) waited[wait.job] += seconds_of(wait.to - wait.from);
  std::vector<WaitAccount::Entry> entries = largest_entries(waited);
  for (std::size_t job = 0; job < waited.size(); ++job) {
    if (!schedule.jobs[job].measured) waited[job] = 0;
  }
  for (const WaitAccount::Entry& entry : largest_entries(waited)) {
    if (std::ranges::count(entries, entry.job, &WaitAccount::Entry::job) == 0) entries.push_back(entry);
  }
  return entries;
}

}  // namespace

WaitAccount account_for_waits(const Schedule& schedule) {
  const auto empty = [&](std::string name) {
    return WaitTotals{.name = std::move(name), .by_cause = std::vector<double>(schedule.causes.size())};
  };
  WaitAccount account{.all = empty("all jobs"), .by_size = {empty("CPUs only")}};
  for (const std::string kind : {"GPU", "NPU"}) {
    for (const std::string& size : {"under 1 " + kind, "1 " + kind, "2 to 8 " + kind + "s", "over 8 " + kind + "s"}) {
      account.by_size.push_back(empty(size));
    }
  }
  const auto size_of = [&](const Schedule::JobFacts& job) -> WaitTotals& {
    if (job.devices == 0) return account.by_size.front();
    return account
        .by_size[1 + 4 * int{job.is_npu} + int{job.devices >= 1} + int{job.devices > 1} + int{job.devices > 8}];
  };
  for (const Schedule::JobFacts& job : schedule.jobs) {
    account.all.jobs += int{job.measured};
    size_of(job).jobs += int{job.measured};
  }
  for (const Schedule::Wait& wait : schedule.waits) {
    const Schedule::JobFacts& job = schedule.jobs[wait.job];
    if (!job.measured) continue;
    for (WaitTotals* totals : {&account.all, &size_of(job)}) {
      totals->seconds += seconds_of(wait.to - wait.from);
      for (std::size_t cause = 0; cause < wait.by_cause.size(); ++cause) {
        totals->by_cause[cause] += seconds_of(wait.by_cause[cause]);
      }
    }
  }
  std::erase_if(account.by_size, [](const WaitTotals& totals) { return totals.jobs == 0; });
  account.longest = longest_waits(schedule);
  account.blockers = largest_entries(schedule.seconds_blamed);
  return account;
}

std::vector<WaitSpan> spans_of(const Schedule& schedule, int job) {
  std::vector<WaitSpan> spans;
  for (const Schedule::Wait& wait : schedule.waits) {
    if (wait.job != job) continue;
    const std::vector<Schedule::Change>& subqueue = schedule.subqueues[wait.subqueue];
    auto next =
        std::partition_point(subqueue.begin(), subqueue.end(), [&](const auto& at) { return at.time <= wait.from; });
    for (Microseconds from = wait.from; from < wait.to; from = spans.back().to) {
      const Schedule::Change& change = *(next - 1);
      const Microseconds to = next == subqueue.end() ? wait.to : std::min(wait.to, next++->time);
      spans.push_back(change.other == job ? WaitSpan{from, to, Schedule::own_turn, nobody}
                                          : WaitSpan{from, to, change.cause, change.other});
    }
  }
  return spans;
}

std::string_view before_other_job(const Schedule::Cause& cause) {
  return cause.name == "behind" ? " job " : " for job ";
}

std::string describe(const Schedule& schedule, const WaitSpan& span) {
  const std::string& cause = schedule.causes[span.cause].name;
  if (span.other == nobody) return cause;
  return fmt::format("{}{}{}", cause, before_other_job(schedule.causes[span.cause]), schedule.jobs[span.other].id);
}

std::string nodes_of(const Schedule& schedule, int attempt) {
  std::vector<std::pair<int, int>> ranges;
  for (auto hold = std::ranges::lower_bound(schedule.holds, attempt, {}, &Schedule::Hold::attempt);
       hold != schedule.holds.end() && hold->attempt == attempt; ++hold) {
    ranges.emplace_back(hold->node, hold->node + hold->nodes - 1);
  }
  std::ranges::sort(ranges);
  constexpr std::size_t most_parts = 6;
  std::vector<std::string> parts;
  std::int64_t unnamed = 0;
  for (auto range = ranges.begin(); range != ranges.end();) {
    auto [first, last] = *range;
    for (; range != ranges.end() && range->first <= last + 1; ++range) last = std::max(last, range->second);
    if (parts.size() == most_parts) {
      unnamed += last - first + 1;
    } else {
      parts.push_back(first == last ? std::to_string(first) : fmt::format("{}-{}", first, last));
    }
  }
  const bool is_one = !ranges.empty() && ranges.front().first == ranges.back().second;
  return fmt::format("node{} {}{}", is_one ? "" : "s", fmt::join(parts, ", "),
                     unnamed > 0 ? fmt::format(" and {} more", fmt::group_digits(unnamed)) : "");
}

std::string moment_of(const Schedule& schedule, Microseconds time) {
  using std::chrono::floor;
  const auto seconds = floor<std::chrono::seconds>(std::chrono::microseconds{time + schedule.origin.value_or(0)});
  const std::tm calendar = fmt::gmtime(seconds.count());
  if (schedule.origin) return fmt::format("{:%Y-%m-%d %H:%M:%S}", calendar);
  const auto days = floor<std::chrono::days>(seconds).count();
  return fmt::format("{}{:%H:%M:%S}", days == 0 ? "" : fmt::format("{}d ", days), calendar);
}

std::string request_of(const Schedule::JobFacts& job) {
  const bool is_cpu_job = job.devices == 0 && job.cpus > 0;
  const double amount = is_cpu_job ? job.cpus : job.devices;
  const std::string_view kind = is_cpu_job ? "CPU" : job.is_npu ? "NPU" : "GPU";
  const auto whole = static_cast<std::int64_t>(amount);
  return static_cast<double>(whole) == amount ? counted(whole, kind) : fmt::format("{} {}s", amount, kind);
}

std::string rejection_of(const Schedule::JobFacts& job) {
  return job.rejection.empty() ? "" : "was rejected for asking for " + job.rejection;
}

std::string ending_of(const Schedule& schedule, const Schedule::Attempt& attempt, bool is_last) {
  if (is_last) return schedule.jobs[attempt.job].outcome;
  if (attempt.resized) return attempt.next_devices == attempt.devices ? "moved" : "resized";
  return attempt.preempted ? "preempted" : "interrupted";
}

std::string story_of(const Schedule& schedule, int attempt, bool is_last) {
  const Schedule::Attempt& facts = schedule.attempts[attempt];
  const Schedule::JobFacts& job = schedule.jobs[facts.job];
  const auto size = [&](double devices) { return request_of({.devices = devices, .is_npu = job.is_npu}); };
  const bool changes_size = facts.resized && facts.next_devices != facts.devices;
  return fmt::format("runs on {}{} until {}{}",
                     changes_size || facts.devices != job.devices ? size(facts.devices) + " of " : "",
                     nodes_of(schedule, attempt), ending_of(schedule, facts, is_last),
                     changes_size ? " to " + size(facts.next_devices) : "");
}

std::string mean_wait_of(const WaitTotals& totals) {
  const std::string jobs = counted(totals.jobs, "measured job");
  if (totals.seconds == 0) return fmt::format("None of {} waited.", jobs);
  return fmt::format("{} waited {} on average.", jobs, readable(totals.seconds / totals.jobs, "s"));
}

}  // namespace farm::analysis
