#include "experiments/forecast/outset.hpp"

#include <algorithm>
#include <chrono>
#include <map>
#include <set>
#include <string_view>
#include <utility>

#include "engine/workload/inputs/trace_jobs.hpp"
#include "experiments/forecast/live_dependencies.hpp"

namespace farm::experiments {
namespace {

constexpr SimTime one_year = std::chrono::days{365};
/// All that a snapshot shows has happened before the first decision.
constexpr SimTime opening_delay = std::chrono::milliseconds{1};

using NodesByHost = std::map<std::string, NodeId, std::less<>>;

NodesByHost nodes_by_host(const std::vector<NodeGroup>& groups) {
  NodesByHost nodes;
  NodeId first = 0;
  for (const NodeGroup& group : groups) {
    for (NodeId place = 0; place < std::ssize(group.hosts); ++place) nodes.emplace(group.hosts[place], first + place);
    first += group.count;
  }
  return nodes;
}

std::vector<NodeId> nodes_of(const std::vector<std::string>& hosts, const NodesByHost& by_host) {
  std::vector<NodeId> nodes;
  for (const std::string& host : hosts) {
    if (const auto found = by_host.find(host); found != by_host.end()) nodes.push_back(found->second);
  }
  return nodes;
}

}  // namespace

Outset::Outset(ScenarioSettings settings, Snapshot& snapshot, const std::vector<std::string>& hosts_out)
    : origin_(settings.workload.trace->origin.value_or(SimTime{})) {
  const Trace& log = *settings.workload.trace;
  state_.time = snapshot.taken_at - origin_ + opening_delay;
  Trace trace{.requests = log.requests, .names = log.names, .origin = log.origin};
  add_present(snapshot, trace);
  add_past(log, snapshot, trace);
  for (const Snapshot::Usage& usage : snapshot.usage) {
    state_.balances.push_back(
        {trace.names.users.add(usage.user), trace.names.projects.add(usage.account), usage.billing_seconds});
  }
  // A running task must take its place under its array's throttle before those that wait.
  std::ranges::stable_sort(trace.jobs, {}, [&](const Job& job) { return std::pair(job.arrival, starts_[job.row]); });
  if (auto nodes = nodes_of(hosts_out, nodes_by_host(settings.nodes)); !nodes.empty()) {
    settings.tenants.reservations.push_back(
        {.name = "nodes out of service", .start = state_.time, .duration = one_year, .nodes = std::move(nodes)});
  }
  settings.workload.trace = std::make_shared<const Trace>(std::move(trace));
  scenario_.emplace(std::move(settings));
  sort_out(snapshot);
}

void Outset::add_present(Snapshot& snapshot, Trace& trace) {
  std::map<Request, ShapeId> shapes;
  for (ShapeId shape = 0; shape < std::ssize(trace.requests); ++shape) shapes.emplace(trace.requests[shape], shape);
  Names arrays;
  trace.dependencies = link_live_jobs(snapshot.jobs);
  for (const LiveJob& live : snapshot.jobs) {
    const auto [shape, is_new] = shapes.try_emplace(live.request, static_cast<ShapeId>(trace.requests.size()));
    if (is_new) trace.requests.push_back(live.request);
    Submission job;
    job.row = static_cast<std::int32_t>(starts_.size());
    job.arrival = live.submitted - origin_;
    job.estimate = live.time_limit.value_or(one_year);
    job.is_unlimited = !live.time_limit;
    job.duration = live.start ? state_.time - (*live.start - origin_) : SimTime{1};
    job.shape = shape->second;
    job.priority = -live.nice;
    job.user = trace.names.users.add(live.user);
    job.project = trace.names.projects.add(live.account);
    job.qos = trace.names.qos.add(live.qos);
    if (live.obstacle.empty()) trace.jobs.push_back(job);
    trace.ids.push_back(live.id);
    trace.terms.push_back({.hold = live.eligible - live.submitted,
                           .array = arrays.add(live.array),
                           .throttle = live.throttle,
                           .reservation = trace.reservations.add(live.reservation)});
    // The tasks that a throttle holds back have yet to arrive, and so has a job that is only asked about.
    const bool is_queued =
        live.start || (live.throttle == 0 && live.dependency.empty() && live.eligible < snapshot.taken_at);
    eligible_.push_back(is_queued ? live.eligible - origin_ : never);
    starts_.push_back(live.start ? *live.start - origin_ : never);
    has_ended_.push_back(false);
  }
}

void Outset::add_past(const Trace& log, const Snapshot& snapshot, Trace& trace) {
  std::set<std::string_view> live_ids;
  for (const LiveJob& live : snapshot.jobs) live_ids.insert(live.id);
  for (Submission job : log.jobs) {
    const SimTime start = log.recorded_eligible(job) + log.recorded_wait(job.row).value_or(SimTime{});
    // A log that was taken later than the snapshot must tell nothing of the future.
    if (job.duration <= SimTime{} || start >= state_.time || live_ids.contains(log.ids[job.row])) continue;
    eligible_.push_back(log.recorded_eligible(job));
    starts_.push_back(start);
    has_ended_.push_back(start + time_held(job) <= state_.time);
    job.duration = min_time(time_held(job), state_.time - start);
    job.row = static_cast<std::int32_t>(starts_.size() - 1);
    trace.jobs.push_back(job);
  }
}

// The workload has given the jobs the scenario's shapes.
void Outset::sort_out(const Snapshot& snapshot) {
  const NodesByHost by_host = nodes_by_host(scenario_->settings().nodes);
  all_ = scenario_->workload().draw({}).jobs;
  for (const Submission& job : all_) {
    const SimTime start = starts_[job.row];
    if (job.row >= std::ssize(snapshot.jobs)) {
      if (state_.balances.empty())
        ended_.push_back({job.user, job.project, job.qos, job.shape, start, start + job.duration});
      continue;
    }
    if (start != never) {
      state_.running.push_back(
          {static_cast<JobId>(present_.size()), start, nodes_of(snapshot.jobs[job.row].hosts, by_host)});
    }
    present_.push_back(job);
  }
  std::ranges::stable_sort(state_.running, {}, &StartingState::RunningJob::since);
  state_.ended = ended_;
}

std::vector<SeenRun> Outset::seen_runs() const {
  std::vector<SeenRun> runs;
  for (const Submission& job : all_) {
    if (starts_[job.row] != never) runs.push_back({job, job.duration, has_ended(job)});
  }
  return runs;
}

std::vector<Submission> Outset::arrivals() const {
  std::vector<Submission> jobs = all_;
  for (Submission& job : jobs) job.arrival = eligible_[job.row];
  std::erase_if(jobs, [&](const Submission& job) { return job.arrival > state_.time; });
  std::ranges::stable_sort(jobs, {}, &Submission::arrival);
  return jobs;
}

}  // namespace farm::experiments
