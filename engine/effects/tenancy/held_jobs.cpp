#include "engine/effects/tenancy/held_jobs.hpp"

#include <algorithm>

namespace farm {

bool HeldJobs::is_needed(const WorkloadSettings& settings) {
  const Trace* trace = settings.trace.get();
  return settings.mode == Mode::replay && trace != nullptr && !(trace->terms.empty() && trace->dependencies.empty());
}

HeldJobs::HeldJobs(const RunState& state, const Trace& trace, const TenantRules& rules)
    : state_(state),
      trace_(trace),
      reservations_(trace.reservations.size(), no_reservation),
      holds_(state.job_count()) {
  for (int place = 0; place < std::ssize(rules.reservations); ++place) {
    if (const auto id = trace.reservations.find(rules.reservations[place].name)) reservations_[*id] = place;
  }
  for (JobId job = 0; job < state.job_count(); ++job) {
    SimTime& until = holds_[job].until = submitted_.emplace_back(state.job(job).arrival) + terms_of(job).hold;
    if (reservation_of(job) == no_reservation) continue;
    if (const SimTime start = rules.reservations[reservation_of(job)].next_start(until); start != never)
      until = max_time(until, start);
  }
  add_dependencies();
  std::vector<JobId> held;
  for (JobId job = 0; job < state.job_count(); ++job) {
    if (holds_[job].dependencies > 0) continue;
    const bool is_plain = holds_[job].until == submitted_[job] && terms_of(job).throttle == 0;
    (is_plain ? plain_ : held).push_back(job);
  }
  // An array's tasks keep the log's order, however a replication shifts their arrivals.
  std::ranges::stable_sort(held, {}, [&](JobId job) { return state.job(job).row; });
  for (const JobId job : held) pass_to_throttle(job);
  std::ranges::reverse(plain_);
}

JobTerms HeldJobs::terms_of(JobId job) const {
  const std::int32_t row = state_.job(job).row;
  return row >= 0 && row < std::ssize(trace_.terms) ? trace_.terms[row] : JobTerms{};
}

// A job that is not in the run counts as having ended long ago.
void HeldJobs::add_dependencies() {
  if (trace_.dependencies.empty()) return;
  std::vector<JobId> by_row;
  for (JobId job = 0; job < state_.job_count(); ++job) {
    const std::int32_t row = state_.job(job).row;
    if (row >= std::ssize(by_row)) by_row.resize(row + 1, no_job);
    if (row >= 0) by_row[row] = job;
  }
  const auto job_in = [&](std::int32_t row) { return row >= 0 && row < std::ssize(by_row) ? by_row[row] : no_job; };
  std::vector<JobId> met_alternative;
  for (const Dependency& dependency : trace_.dependencies) {
    const JobId job = job_in(dependency.row);
    const JobId other = job_in(dependency.on_row);
    if (job == no_job || job == other) continue;
    if (other == no_job) {
      if (dependency.is_alternative) met_alternative.push_back(job);
      continue;
    }
    dependants_.insert({{other, dependency.kind}, {job, &dependency}});
    Hold& hold = holds_[job];
    if (!dependency.is_alternative || !std::exchange(hold.awaits_alternative, true)) ++hold.dependencies;
  }
  for (const JobId job : met_alternative)
    holds_[job].dependencies -= int{std::exchange(holds_[job].awaits_alternative, false)};
}

JobSource::Arrival HeldJobs::next(const RunState& state) {
  if (offered_ != no_job && state.states[offered_].phase == Phase::rejected) {
    meet(offered_, Dependency::after_start);
    end(offered_);
  }
  const auto has_come = [&](JobId job) { return state.states[job].phase != Phase::to_come; };
  while (!plain_.empty() && has_come(plain_.back())) plain_.pop_back();
  while (!released_.empty() && has_come(released_.top().second)) released_.pop();
  Release first(never, no_job);
  if (!plain_.empty()) first = {submitted_[plain_.back()], plain_.back()};
  if (!released_.empty()) first = std::min(first, released_.top());
  offered_ = first.second;
  return {first.first, first.second};
}

void HeldJobs::on_stop(const Running& running, StopReason reason) {
  if (is_final(reason)) end(running.job);
}

void HeldJobs::meet(JobId job, Dependency::Kind kind) {
  const auto [first, last] = dependants_.equal_range({job, kind});
  for (auto entry = first; entry != last; ++entry) {
    const auto [dependant, dependency] = entry->second;
    Hold& hold = holds_[dependant];
    if (dependency->is_alternative && !std::exchange(hold.awaits_alternative, false)) continue;
    hold.until = max_time(hold.until, state_.now + dependency->delay);
    if (--hold.dependencies == 0) pass_to_throttle(dependant);
  }
  dependants_.erase(first, last);
}

void HeldJobs::end(JobId job) {
  meet(job, Dependency::after_end);
  const JobTerms terms = terms_of(job);
  if (terms.throttle == 0) return;
  Throttle& throttle = throttles_[terms.array];
  if (throttle.tasks.empty()) {
    ++throttle.room;
  } else {
    release(throttle.tasks.front());
    throttle.tasks.pop();
  }
}

void HeldJobs::pass_to_throttle(JobId job) {
  const JobTerms terms = terms_of(job);
  if (terms.throttle == 0) return release(job);
  Throttle& throttle = throttles_.try_emplace(terms.array, Throttle{.room = terms.throttle}).first->second;
  if (throttle.room == 0) return throttle.tasks.push(job);
  --throttle.room;
  release(job);
}

}  // namespace farm
