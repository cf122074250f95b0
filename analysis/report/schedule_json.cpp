#include <utility>

#include "analysis/report/json_values.hpp"
#include "analysis/report/page_data.hpp"
#include "analysis/report/trends.hpp"
#include "analysis/report/waiting.hpp"

namespace farm::analysis {
namespace {

using namespace json_values;

/// Each value less the one before, which compresses far better.
template <class Items, class Value>
Json steps_of(const Items& items, Value value) {
  std::int64_t last = 0;
  return array_of(items, [&](const auto& item) {
    const std::int64_t next = std::invoke(value, item);
    return next - std::exchange(last, next);
  });
}

Json jobs_json(const Schedule& schedule) {
  using JobFacts = Schedule::JobFacts;
  const auto& jobs = schedule.jobs;
  return {{"id", array_of(jobs, &JobFacts::id)},           {"project", array_of(jobs, &JobFacts::project)},
          {"pool", array_of(jobs, &JobFacts::pool)},       {"type", array_of(jobs, &JobFacts::type)},
          {"outcome", array_of(jobs, &JobFacts::outcome)}, {"request", array_of(jobs, request_of)},
          {"rejection", array_of(jobs, rejection_of)},     {"devices", array_of(jobs, &JobFacts::devices)},
          {"isNpu", array_of(jobs, &JobFacts::is_npu)},    {"measured", array_of(jobs, &JobFacts::measured)},
          {"arrival", steps_of(jobs, &JobFacts::arrival)}};
}

Json attempts_json(const Schedule& schedule) {
  using Attempt = Schedule::Attempt;
  const auto& attempts = schedule.attempts;
  std::vector<int> last_attempts(schedule.jobs.size());
  for (int index = 0; index < std::ssize(attempts); ++index) {
    if (attempts[index].job != nobody) last_attempts[attempts[index].job] = index;
  }
  Json stories = Json::array();
  for (int index = 0; index < std::ssize(attempts); ++index) {
    const int job = attempts[index].job;
    stories.push_back(job == nobody ? "" : story_of(schedule, index, index == last_attempts[job]));
  }
  return {{"job", steps_of(attempts, &Attempt::job)},
          {"from", steps_of(attempts, &Attempt::from)},
          {"length", array_of(attempts, [](const Attempt& attempt) { return attempt.to - attempt.from; })},
          {"outage", array_of(attempts, &Attempt::outage)},
          {"story", std::move(stories)}};
}

Json holds_json(const std::vector<Schedule::Hold>& holds) {
  using Hold = Schedule::Hold;
  return {{"attempt", steps_of(holds, &Hold::attempt)}, {"node", array_of(holds, &Hold::node)},
          {"nodes", array_of(holds, &Hold::nodes)},     {"device", array_of(holds, &Hold::device)},
          {"devices", array_of(holds, &Hold::devices)}, {"share", array_of(holds, &Hold::share)},
          {"cpus", array_of(holds, &Hold::cpus)}};
}

Json waits_json(const Schedule& schedule) {
  using Wait = Schedule::Wait;
  const auto& waits = schedule.waits;
  const auto since_arrival = [&](const Wait& wait) { return wait.from - schedule.jobs[wait.job].arrival; };
  return {{"job", steps_of(waits, &Wait::job)},
          {"subqueue", array_of(waits, &Wait::subqueue)},
          {"sinceArrival", array_of(waits, since_arrival)},
          {"to", steps_of(waits, &Wait::to)}};
}

Json totals_json(const WaitTotals& totals) {
  return {{"name", totals.name}, {"jobs", totals.jobs}, {"seconds", totals.seconds}, {"byCause", totals.by_cause}};
}

Json account_json(const WaitAccount& account) {
  const auto entry = [](const WaitAccount::Entry& one) { return Json{{"job", one.job}, {"seconds", one.seconds}}; };
  return {{"summary", mean_wait_of(account.all)},
          {"all", totals_json(account.all)},
          {"bySize", array_of(account.by_size, totals_json)},
          {"longest", array_of(account.longest, entry)},
          {"blockers", array_of(account.blockers, entry)}};
}

Json trend_json(const Trend& trend) {
  return {{"name", trend.name},
          {"capacity", trend.capacity},
          {"held", array_of(trend.held, rounded)},
          {"forecast", array_of(trend.forecast, [](const Estimate& one) {
             return Json::array({rounded(one.value), rounded(one.low), rounded(one.high)});
           })}};
}

Json trends_json(const Trends& trends) {
  return {{"total", trend_json(trends.total)},
          {"projects", array_of(trends.projects, trend_json)},
          {"models", array_of(trends.models, trend_json)}};
}

}  // namespace

std::string schedule_json(const Schedule& schedule) {
  const auto nodes = [](const Schedule::Nodes& some) {
    return Json{{"first", some.first},  {"count", some.count}, {"devices", some.devices},
                {"isNpu", some.is_npu}, {"model", some.model}, {"cluster", some.cluster},
                {"pools", some.pools},  {"cpus", some.cpus},   {"migSlices", some.mig_slices}};
  };
  const auto cause = [](const Schedule::Cause& one) {
    return Json{{"name", one.name}, {"meaning", one.meaning}, {"beforeOther", before_other_job(one)}};
  };
  const auto subqueue = [&](const std::vector<Schedule::Change>& changes) {
    return Json{{"time", steps_of(changes, &Schedule::Change::time)},
                {"cause", array_of(changes, &Schedule::Change::cause)},
                {"other", array_of(changes, &Schedule::Change::other)}};
  };
  return text_of(
      {{"replication", schedule.replication},
       {"hasOwners", schedule.has_owners},
       {"workloadHash", std::to_string(schedule.workload_hash)},
       {"origin", schedule.origin ? Json(*schedule.origin) : Json()},
       {"start", schedule.start},
       {"end", schedule.end},
       {"window", Json::array({schedule.window_start, schedule.window_end})},
       {"nodes", array_of(schedule.nodes, nodes)},
       {"jobs", jobs_json(schedule)},
       {"attempts", attempts_json(schedule)},
       {"holds", holds_json(schedule.holds)},
       {"waits", waits_json(schedule)},
       {"causes", array_of(schedule.causes, cause)},
       {"subqueues", array_of(schedule.subqueues, subqueue)},
       {"account", account_json(account_for_waits(schedule))},
       {"forecastBlocks", forecast_blocks},
       {"trends",
        {{"GPU", trends_json(trends_of(schedule, false))}, {"NPU", trends_json(trends_of(schedule, true))}}}});
}

}  // namespace farm::analysis
