#include "experiments/forecast/live_dependencies.hpp"

#include <map>
#include <string>
#include <string_view>
#include <utility>

#include "experiments/text/quantities.hpp"
#include "experiments/text/strings.hpp"

namespace farm::experiments {
namespace {

/// The places of the jobs that an id stands for. An array's id stands for all its tasks.
using JobsById = std::map<std::string, std::vector<std::int32_t>, std::less<>>;

/// One condition, such as "afterok:12:13_*(unfulfilled)" or "after:12+10".
void add_condition(std::string_view condition, const LiveJob& job, Dependency link, const JobsById& by_id,
                   std::vector<Dependency>& links) {
  condition = take_until(condition, '(');
  const std::string_view kind = take_until(condition, ':');
  link.kind = kind == "after" ? Dependency::after_start : Dependency::after_end;
  while (!condition.empty()) {
    std::string_view minutes = take_until(condition, ':');
    std::string id(take_until(minutes, '+'));
    if (id.ends_with("_*")) id.resize(id.size() - 2);
    if (kind == "aftercorr") id += job.id.substr(job.array.size());
    link.delay = parse_duration(minutes, std::chrono::minutes{1}).value_or(SimTime{});
    const auto found = by_id.find(id);
    if (found == by_id.end()) continue;
    for (const std::int32_t other : found->second) links.emplace_back(link).on_row = other;
  }
}

void spread_obstacles(const std::vector<Dependency>& links, std::vector<LiveJob>& jobs) {
  for (bool has_spread = true; std::exchange(has_spread, false);) {
    for (const Dependency& link : links) {
      if (link.is_alternative || jobs[link.on_row].obstacle.empty() || !jobs[link.row].obstacle.empty()) continue;
      jobs[link.row].obstacle = "it depends on job " + jobs[link.on_row].id;
      has_spread = true;
    }
  }
}

}  // namespace

std::vector<Dependency> link_live_jobs(std::vector<LiveJob>& jobs) {
  JobsById by_id;
  for (std::int32_t place = 0; place < std::ssize(jobs); ++place) {
    const LiveJob& job = jobs[place];
    by_id[job.id].push_back(place);
    if (!job.array.empty()) by_id[job.array].push_back(place);
    if (!job.array.empty() && job.raw_id != job.array) by_id[job.raw_id].push_back(place);
  }
  std::vector<Dependency> links;
  std::map<std::pair<std::string_view, std::string_view>, std::int32_t> latest_by_name;
  for (std::int32_t place = 0; place < std::ssize(jobs); ++place) {
    const LiveJob& job = jobs[place];
    const Dependency link{.row = place, .is_alternative = job.dependency.find('?') != std::string::npos};
    const auto [latest, is_first] = latest_by_name.try_emplace({job.user, job.name}, place);
    for (const std::string& condition : split(job.dependency, link.is_alternative ? '?' : ',')) {
      if (condition.starts_with("singleton") && !is_first) links.emplace_back(link).on_row = latest->second;
      add_condition(condition, job, link, by_id, links);
    }
    latest->second = place;
  }
  spread_obstacles(links, jobs);
  return links;
}

}  // namespace farm::experiments
