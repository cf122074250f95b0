#include "experiments/tune/goal.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "engine/metrics/jobs/job_metrics.hpp"
#include "engine/run/meters.hpp"
#include "experiments/host/host.hpp"
#include "experiments/spec/document/type.hpp"
#include "experiments/text/quantities.hpp"
#include "experiments/text/strings.hpp"
#include "experiments/text/suggest.hpp"

namespace farm::experiments {
namespace {

constexpr std::array<std::string_view, 3> scope_keys{"", "per_user", "per_project"};

TunedMetric read_tuned_metric(const std::string& name, const Value& where) {
  const Quantity* quantity = metric_of_column(name);
  for (const OwnMetric& own : host().metrics) {
    if (own.quantity.name == name) quantity = &own.quantity;
  }
  if (quantity == nullptr) {
    std::vector<std::string> known(scope_keys.begin() + 1, scope_keys.end());
    for (const Quantity* metric : known_metrics()) known.emplace_back(metric->name);
    for (const OwnMetric& own : host().metrics) known.emplace_back(own.quantity.name);
    where.refuse(fmt::format("unknown metric {} in {}", in_quotes(name), where.key()), suggest(name, known));
  }
  if (quantity->better == Better::neither) {
    where.refuse(fmt::format("neither more nor less of {} is better, in {}", name, where.key()),
                 "choose a metric with a direction, which farm list metrics gives; one of your own needs better=");
  }
  return {name, quantity, where};
}

TuningLimit read_limit(const Entry& entry) {
  const Value& bound = entry.value;
  TuningLimit limit{.metric = read_tuned_metric(entry.name, bound), .is_factor = bound.text().ends_with('x')};
  const std::string units(limit.metric.quantity->units);
  std::string_view text = bound.text();
  if (limit.is_factor) text.remove_suffix(1);
  const std::optional<double> amount =
      limit.is_factor ? parse_number(text) : parse_amount(units == "s" ? duration_type() : number_type(units), text);
  // A bare 1.2 is far more likely a factor without its x than a wait of 1.2 s.
  const bool lacks_unit = !limit.is_factor && units == "s" && parse_number(text).value_or(0) != 0;
  if (!amount || *amount < 0 || lacks_unit) {
    bound.refuse(
        fmt::format("{} is {}", bound.key(), bound.shown()),
        fmt::format("give a factor of today's figure, such as {}, or {}", limit.metric.sign() > 0 ? "1.2x" : "0.98x",
                    units == "s" ? "a duration with its unit, such as 2h" : "a number (" + units + ")"));
  }
  limit.amount = *amount;
  return limit;
}

void read_group_limits(const Value& limits, TuningLimit::Scope scope, const Names& groups, Goal& goal) {
  if (!limits.is_map()) {
    limits.refuse(fmt::format("{} is {}", limits.key(), limits.shown()), "name a metric, as in {wait_mean: 2x}");
  }
  if (groups.size() == 1) {
    limits.refuse_name(fmt::format("{} has nobody to protect: no job has a {}", limits.key(),
                                   scope == TuningLimit::Scope::user ? "user" : "project"),
                       "use a trace or a source that names them, or leave this limit out");
  }
  const std::vector<const Quantity*> of_jobs = JobMetrics::metrics();
  for (const Entry& entry : limits.entries()) {
    TuningLimit& limit = goal.limits.emplace_back(read_limit(entry));
    if (std::ranges::find(of_jobs, limit.metric.quantity) == of_jobs.end() || limit.metric.sign() < 0) {
      entry.value.refuse_name(fmt::format("{} is not measured for a group of jobs", entry.name),
                              "limit a wait, a completion time or slowdown_mean");
    }
    limit.scope = scope;
    limit.groups = groups;
  }
}

}  // namespace

std::string TuningLimit::name() const {
  if (scope == Scope::all_jobs) return metric.name;
  return fmt::format("{}.{}", scope_keys.at(static_cast<std::size_t>(scope)), metric.name);
}

Goal read_goal(const Value& tune, const std::string& main_metric, const JobNames& names) {
  const Value& metric = tune["metric"];
  Goal goal{.metric = metric ? read_tuned_metric(metric.text(), metric) : read_tuned_metric(main_metric, tune)};
  for (const Entry& entry : tune["limits"].entries()) {
    if (entry.name == scope_keys[1]) {
      read_group_limits(entry.value, TuningLimit::Scope::user, names.users, goal);
    } else if (entry.name == scope_keys[2]) {
      read_group_limits(entry.value, TuningLimit::Scope::project, names.projects, goal);
    } else {
      goal.limits.push_back(read_limit(entry));
    }
  }
  return goal;
}

}  // namespace farm::experiments
