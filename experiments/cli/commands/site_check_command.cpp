#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
#include <map>
#include <utility>

#include "analysis/statistics/readable.hpp"
#include "engine/run/simulate.hpp"
#include "experiments/cli/arguments/format_option.hpp"
#include "experiments/site_check/check_model.hpp"
#include "experiments/spec/load/load_plan.hpp"

namespace farm::experiments {
namespace {

analysis::Sheet check_sheet(const analysis::ModelCheck& check) {
  analysis::Sheet sheet{
      .names = {"by", "group", "jobs", "recorded", "simulated", "band_low", "band_high", "verdict", "cause"},
      .notes = check.notes};
  sheet.notes.insert(sheet.notes.begin(), check.verdict);
  for (const analysis::ModelCheck::Row& row : check.rows) {
    sheet.rows.push_back({row.by, row.group, row.jobs, row.recorded, row.simulated.value, row.simulated.low,
                          row.simulated.high, row.verdict, row.cause});
  }
  return sheet;
}

analysis::TextTable check_table(const analysis::ModelCheck& check) {
  constexpr int most_of_a_sort = 8;
  analysis::TextTable table{
      .title = "Mean wait from being eligible to the first start, as recorded and as simulated.",
      .headings =
          {{"by"}, {"group"}, {"jobs", true}, {"recorded", true}, {"simulated [noise band]", true}, {"verdict"}},
      .group_columns = 1,
      .notes = {check.verdict}};
  std::map<std::string, int> seen;
  for (const analysis::ModelCheck::Row& row : check.rows) {
    if (++seen[row.by] > most_of_a_sort) continue;
    table.rows.push_back({row.by, row.group, std::to_string(row.jobs), analysis::readable(row.recorded, "s"),
                          analysis::readable(row.simulated, "s"), row.verdict});
    if (row.is_off && &row != &check.rows.front() && seen[row.by] == 1) {
      table.notes.push_back(fmt::format("- Waits are {} for {} {}: {}.", row.verdict, row.by, row.group, row.cause));
    }
  }
  for (const std::string& note : check.notes) table.notes.push_back("- " + note);
  if (table.rows.size() < check.rows.size()) {
    table.notes.emplace_back("- These are the groups that are furthest off. --format csv lists them all.");
  }
  return table;
}

int check_site(const Arguments& arguments, const policies::Registry& registry) {
  const analysis::Format format = format_from(arguments);
  const auto replications = static_cast<int>(arguments.integer("replications", 2, 1000).value_or(20));
  const std::string folder = *arguments.text("DIR");
  // A log's times are whole seconds, so the order of events within one is part of the noise.
  std::vector<std::string> overrides = arguments.texts("set");
  overrides.insert(overrides.begin(), "workload.jitter=1s");
  const Plan plan = load_site_plan(folder, overrides, registry);
  for (const std::string& note : plan.notes) fmt::print(stderr, "note: {}\n", note);
  const Cell& cell = plan.cells.front();
  const Scenario scenario = plan.scenarios[cell.scenario]();
  if (plan.cells.size() > 1 || !can_be_checked(scenario)) {
    throw InputError("the check needs one replay of the whole log at its own times, with each job's Submit and Start",
                     {.place = folder});
  }
  const ReplayedLog log = replay_log(scenario, replications, [&](int replication, std::vector<Observer*> observers) {
    simulate(scenario, cell.policy.factory,
             {.seed = {cell.seed, static_cast<std::uint32_t>(replication)}, .observers = std::move(observers)});
  });
  if (log.jobs.empty()) {
    throw InputError("the model can run none of the log's jobs; most ask for " + log.rejection_cause,
                     {.place = folder});
  }
  const analysis::ModelCheck check = check_model(log);
  fmt::print("{}",
             is_for_programs(format) ? to_text(check_sheet(check), format) : to_text(check_table(check), {}, format));
  if (format == analysis::Format::csv) fmt::print(stderr, "{}", analysis::wrapped(check.verdict));
  return 0;
}

}  // namespace

Command site_check_command() {
  return {
      .name = "site check",
      .summary = "Replay a site's log, and say whether the simulated waits match the real ones",
      .operands = {{"DIR"}},
      .options = {{"replications", "N", "how many replays to run, to show how much waits vary by chance (default: 20)"},
                  {"set", "KEY=VALUE", "change a key of the site's spec, to test a suspected cause", true},
                  format_option},
      .run = check_site,
      .details = "Example:\n  farm site check my-cluster --set workload.from=2025-03-01"};
}

}  // namespace farm::experiments
