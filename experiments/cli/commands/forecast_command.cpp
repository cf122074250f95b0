#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <limits>

#include "analysis/statistics/readable.hpp"
#include "experiments/cli/arguments/format_option.hpp"
#include "experiments/forecast/forecast.hpp"
#include "experiments/forecast/unsent_job.hpp"
#include "experiments/spec/load/load_plan.hpp"
#include "experiments/spec/site/site_settings.hpp"
#include "experiments/text/dates.hpp"

namespace farm::experiments {
namespace {

bool is_past_horizon(const LikelyStart& start, const Forecast& forecast) {
  return start.obstacle.empty() && !(start.seconds.back() <= forecast.horizon);
}

analysis::Sheet forecast_sheet(const Forecast& forecast) {
  analysis::Sheet sheet{.names = {"id", "start_p10", "start_p50", "start_p90", "user", "partition", "note"},
                        .notes = forecast.notes};
  for (const LikelyStart& start : forecast.starts) {
    sheet.rows.push_back({start.job->id, start.seconds[0], start.seconds[1], start.seconds[2], start.job->user,
                          start.job->request.pool, is_past_horizon(start, forecast) ? "may be later" : start.obstacle});
  }
  return sheet;
}

analysis::TextTable forecast_table(const Forecast& forecast, SimTime taken_at) {
  analysis::TextTable table{.title = fmt::format("Likely starts, from the snapshot of {}.", date_text(taken_at)),
                            .headings = {{"job"},
                                         {"user"},
                                         {"partition"},
                                         {"gpus", true},
                                         {"cpus", true},
                                         {"likely start"},
                                         {"wait [80% range]", true},
                                         {"note"}},
                            .notes = forecast.notes};
  for (const LikelyStart& start : forecast.starts) {
    const LiveJob& job = *start.job;
    const auto [low, median, high] = start.seconds;
    const bool has_start = !std::isnan(median);
    table.rows.push_back({job.id, job.user, job.request.pool, fmt::format("{:g}", to_gpus(job.request.gpus)),
                          std::to_string(job.request.cpus / one_cpu),
                          has_start ? date_text(taken_at + from_seconds(median)) : "none",
                          has_start ? analysis::readable({median, low, std::isnan(high) ? median : high}, "s") : "",
                          is_past_horizon(start, forecast) ? "may be later" : start.obstacle});
  }
  table.drop_empty_columns();
  if (forecast.futures > 0) {
    table.notes.push_back(fmt::format(
        "From {}, with run times and the next {} of arrivals drawn from the site's log. farm site check says how well "
        "the model matches the site.",
        analysis::counted(forecast.futures, "future"), analysis::readable(forecast.horizon, "s")));
  }
  return table;
}

std::string submitting_user(const Arguments& arguments) {
  const char* const own = std::getenv("USER");  // NOLINT(concurrency-mt-unsafe)
  return arguments.text("user").value_or(own != nullptr ? own : "");
}

int forecast_queue(const Arguments& arguments, const policies::Registry& registry) {
  const analysis::Format format = format_from(arguments);
  ForecastOptions options;
  if (const auto futures = arguments.integer("futures", fewest_futures, 10'000))
    options.futures = static_cast<int>(*futures);
  const std::string folder = *arguments.text("DIR");
  const traces::Site site = traces::read_site(folder);
  Snapshot snapshot = read_snapshot(folder, site);
  const Plan plan = load_site_plan(folder, {}, registry);
  const Cell& cell = plan.cells.front();
  const ScenarioSettings settings = plan.scenarios[cell.scenario]().settings();
  options.seed = cell.seed;

  const auto submitted = arguments.text("submit");
  const auto first = static_cast<std::int32_t>(submitted ? snapshot.jobs.size() : 0);
  if (submitted) add_unsent_job(*submitted, submitting_user(arguments), site, *settings.workload.trace, snapshot);
  const auto user = arguments.text("user");
  for (std::int32_t place = first; place < std::ssize(snapshot.jobs); ++place) {
    if (!snapshot.jobs[place].start && (!user || snapshot.jobs[place].user == *user)) options.jobs.push_back(place);
  }
  Forecast forecast;
  if (options.jobs.empty()) {
    forecast.notes.push_back(user ? fmt::format("No job of {} is pending.", *user) : "No job is pending.");
  } else {
    const Outset outset(settings, snapshot, hosts_out_of_service(site));
    forecast = forecast_starts(outset, snapshot, cell.policy.factory, options);
  }
  // The plan's other notes are about a replay of the log.
  const SiteSettings translated = site_settings(site, Value().as_text(folder), *registry.find("slurm"));
  forecast.notes.insert(forecast.notes.end(), translated.notes.begin(), translated.notes.end());
  if (is_for_programs(format)) {
    fmt::print("{}", to_text(forecast_sheet(forecast), format));
    for (const std::string& note : forecast.notes) fmt::print(stderr, "note: {}\n", note);
  } else {
    fmt::print("{}", to_text(forecast_table(forecast, snapshot.taken_at), {}, format));
  }
  return 0;
}

}  // namespace

Command forecast_command() {
  return {
      .name = "forecast",
      .summary = "Predict when a Slurm cluster's pending jobs, or a new one, will start",
      .operands = {{"DIR"}},
      .options = {{"submit", "OPTIONS", "forecast a new job with these sbatch options, as if it were submitted now"},
                  {"user", "NAME", "show only this user's jobs; with --submit, whose job it is (default: yours)"},
                  {"futures", "N",
                   "how many possible futures to simulate (default: 1000, or as few as 10 for a long queue)"},
                  format_option},
      .run = forecast_queue,
      .details =
          "DIR is a folder that farm site export has written. Examples:\n"
          "  farm forecast my-cluster --user $USER\n"
          "  farm forecast my-cluster --submit '--gres=gpu:4 -t 2:00:00 -p batch'"};
}

}  // namespace farm::experiments
