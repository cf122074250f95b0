#include "analysis/report/explanation.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "analysis/report/waiting.hpp"
#include "analysis/statistics/readable.hpp"

namespace farm::analysis {
namespace {

/// The causes that took any time, longest first.
std::vector<int> ranked_causes(const WaitTotals& totals) {
  std::vector<int> causes(totals.by_cause.size());
  std::iota(causes.begin(), causes.end(), 0);
  std::erase_if(causes, [&](int cause) { return totals.by_cause[cause] == 0; });
  std::ranges::stable_sort(causes, [&](int a, int b) { return totals.by_cause[a] > totals.by_cause[b]; });
  return causes;
}

std::string run_heading(const Schedule& schedule) {
  return fmt::format("Run {}: {}, replication {}.", schedule.run, schedule.title, schedule.replication);
}

TextTable table_of_causes(const Schedule& schedule, const WaitTotals& totals, std::string title) {
  TextTable table{.title = std::move(title),
                  .headings = {{"cause"}, {totals.jobs > 1 ? "per job" : "time", true}, {"share", true}, {"meaning"}}};
  for (const int cause : ranked_causes(totals)) {
    const double seconds = totals.by_cause[cause];
    table.rows.push_back({schedule.causes[cause].name, readable(seconds / totals.jobs, "s"),
                          readable(seconds / totals.seconds, "share"), schedule.causes[cause].meaning});
  }
  return table;
}

TextTable table_of_sizes(const Schedule& schedule, const WaitAccount& account) {
  TextTable table{.title = "By size:", .headings = {{"size"}, {"jobs", true}, {"mean wait", true}, {"main cause"}}};
  for (const WaitTotals& size : account.by_size) {
    const std::vector<int> causes = ranked_causes(size);
    table.rows.push_back({size.name, fmt::format("{}", fmt::group_digits(size.jobs)),
                          readable(size.seconds / size.jobs, "s"),
                          causes.empty() ? ""
                                         : fmt::format("{} ({})", schedule.causes[causes[0]].name,
                                                       readable(size.by_cause[causes[0]] / size.seconds, "share"))});
  }
  return table;
}

TextTable table_of_jobs(const Schedule& schedule, const std::vector<WaitAccount::Entry>& entries, std::string title,
                        std::string measure) {
  TextTable table{.title = std::move(title), .headings = {{"job"}, {"request", true}, {std::move(measure), true}}};
  for (const auto& [job, seconds] : entries) {
    const Schedule::JobFacts& facts = schedule.jobs[job];
    table.rows.push_back(
        {facts.id + (facts.measured ? "" : " (not measured)"), request_of(facts), readable(seconds, "s")});
  }
  return table;
}

std::string joined_tables(const std::vector<TextTable>& tables, Format format) {
  std::string text;
  for (const TextTable& table : tables) {
    if (!table.rows.empty()) text += (text.empty() ? "" : "\n") + to_text(table, {}, format);
  }
  return text;
}

/// A span of a wait, or an attempt.
struct Episode {
  Microseconds from;
  Microseconds to;
  std::string state;  ///< "waiting" or "running".
  std::string cause;
  std::string other;
  std::string story;
};

std::vector<Episode> episodes_of(const Schedule& schedule, int job, const std::vector<WaitSpan>& spans) {
  std::vector<Episode> episodes;
  std::vector<int> attempts;
  for (int index = 0; index < std::ssize(schedule.attempts); ++index) {
    if (schedule.attempts[index].job == job) attempts.push_back(index);
  }
  for (const int index : attempts) {
    const Schedule::Attempt& attempt = schedule.attempts[index];
    const bool is_last = index == attempts.back();
    episodes.push_back({attempt.from, attempt.to, "running", ending_of(schedule, attempt, is_last), "",
                        story_of(schedule, index, is_last)});
  }
  for (const WaitSpan& span : spans) {
    episodes.push_back({span.from, span.to, "waiting", schedule.causes[span.cause].name,
                        span.other == nobody ? "" : schedule.jobs[span.other].id,
                        "waits: " + describe(schedule, span)});
  }
  std::ranges::stable_sort(episodes, {}, &Episode::from);
  return episodes;
}

TextTable table_of_episodes(const Schedule& schedule, const std::vector<Episode>& episodes, std::string title) {
  constexpr std::size_t at_each_end = 15;
  TextTable table{.title = std::move(title), .headings = {{"from", true}, {"for", true}, {"the job"}}};
  for (std::size_t index = 0; index < episodes.size(); ++index) {
    if (index == at_each_end && episodes.size() > 3 * at_each_end) {
      index = episodes.size() - at_each_end;
      table.rows.push_back({"", "", fmt::format("... {} more; --format csv gives all", index - at_each_end)});
    }
    const Episode& episode = episodes[index];
    table.rows.push_back(
        {moment_of(schedule, episode.from), readable(seconds_of(episode.to - episode.from), "s"), episode.story});
  }
  return table;
}

}  // namespace

std::string explain_run(const Schedule& schedule, Format format) {
  const WaitAccount account = account_for_waits(schedule);
  const WaitTotals& all = account.all;
  if (is_for_programs(format)) {
    Sheet sheet{.names = {"cause", "seconds", "seconds_per_job", "share"}};
    for (const int cause : ranked_causes(all)) {
      const double seconds = all.by_cause[cause];
      sheet.rows.push_back({schedule.causes[cause].name, seconds, seconds / all.jobs, seconds / all.seconds});
    }
    return to_text(sheet, format);
  }
  const std::string heading = run_heading(schedule) + " " + mean_wait_of(all);
  if (all.seconds == 0) return wrapped(heading);
  return joined_tables(
      {table_of_causes(schedule, all, heading), table_of_sizes(schedule, account),
       table_of_jobs(schedule, account.longest, "The longest waits; --job ID tells a job's story:", "wait"),
       table_of_jobs(schedule, account.blockers,
                     "The jobs that others, with room to start, waited for most:", "their waits")},
      format);
}

std::string explain_job(const Schedule& schedule, int job, Format format) {
  const std::vector<WaitSpan> spans = spans_of(schedule, job);
  const std::vector<Episode> episodes = episodes_of(schedule, job, spans);
  if (is_for_programs(format)) {
    Sheet sheet{.names = {"start", "end", "state", "cause", "other_job"}};
    for (const Episode& episode : episodes) {
      sheet.rows.push_back(
          {seconds_of(episode.from), seconds_of(episode.to), episode.state, episode.cause, episode.other});
    }
    return to_text(sheet, format);
  }
  const Schedule::JobFacts& facts = schedule.jobs[job];
  const std::string opening = fmt::format("{} Job {}{} asked for {} at {} ({:.0f} s)", run_heading(schedule), facts.id,
                                          facts.project.empty() ? "" : " of " + facts.project, request_of(facts),
                                          moment_of(schedule, facts.arrival), std::floor(seconds_of(facts.arrival)));
  if (episodes.empty()) return wrapped(fmt::format("{}, and {}.", opening, rejection_of(facts)));
  WaitTotals totals{.jobs = 1, .by_cause = std::vector<double>(schedule.causes.size())};
  for (const WaitSpan& span : spans) {
    totals.seconds += seconds_of(span.to - span.from);
    totals.by_cause[span.cause] += seconds_of(span.to - span.from);
  }
  const std::string wait = spans.empty() ? "never waited" : "waited " + readable(totals.seconds, "s");
  const std::string_view remark = facts.measured ? "" : " It is not measured, so no metric counts its wait.";
  return joined_tables({table_of_episodes(schedule, episodes, fmt::format("{}, and {}.{}", opening, wait, remark)),
                        table_of_causes(schedule, totals, "Its wait by cause:")},
                       format);
}

std::string explain_rejections(const Schedule& schedule, std::optional<int> only) {
  std::map<std::string_view, std::vector<int>> by_cause;
  for (int job = 0; job < std::ssize(schedule.jobs); ++job) {
    const std::string& cause = schedule.jobs[job].rejection;
    if (!cause.empty() && job == only.value_or(job)) by_cause[cause].push_back(job);
  }
  std::string text;
  for (const auto& [cause, jobs] : by_cause) {
    const std::string others = jobs.size() == 1 ? "was" : fmt::format("and {} more were", jobs.size() - 1);
    text +=
        wrapped(fmt::format("Job {} {} rejected for asking for {}.", schedule.jobs[jobs.front()].id, others, cause));
  }
  return text;
}

}  // namespace farm::analysis
