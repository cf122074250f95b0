#include "experiments/replay/wait_recorder.hpp"

#include <algorithm>
#include <utility>

#include "engine/model/starting_state.hpp"
#include "experiments/replay/wait_causes.hpp"

namespace farm::experiments {

using analysis::Schedule;

WaitRecorder::WaitRecorder(Schedule& schedule) : schedule_(schedule) {
  for (const auto& [name, meaning] : wait_cause::all) {
    schedule_.causes.push_back({std::string(name), std::string(meaning)});
  }
}

void WaitRecorder::on_begin(const RunState& state) {
  state_ = &state;
  room_.emplace(state.space, state.shapes);
  outages_.emplace(state, [this](const Piece& piece, Outages::Reason reason, bool begins) {
    room_->outage_changed(piece, reason, begins ? -1 : 1);
  });
  if (const auto* start = state.find<StartingState>()) {
    opening_ = start->time;
    schedule_.causes.push_back({std::string(wait_cause::earlier.name), std::string(wait_cause::earlier.meaning)});
  }
  open_.resize(state.job_count());
  schedule_.seconds_blamed.resize(state.job_count());
}

void WaitRecorder::on_start(const Running& running) {
  for (const Piece& piece : running.allocation) room_->job_changed(piece, -1);
  if (open_[running.job]) close_wait(running.job);
}

void WaitRecorder::on_stop(const Running& running, StopReason reason) {
  for (const Piece& piece : running.allocation) room_->job_changed(piece, 1);
  if (!is_final(reason)) joining_.push_back(running.job);
}

void WaitRecorder::note_decision() {
  for (const JobId job : joining_) {
    if (view_->is_waiting(job) && !open_[job]) open_wait(job);
  }
  joining_.clear();
  for (const int subqueue : busy_subqueues_) find_cause(subqueue);
}

void WaitRecorder::on_advance(const RunState& state, SimTime until) {
  outages_->review();
  note_decision();
  const analysis::Microseconds length = (until - state.now).count();
  for (const int id : busy_subqueues_) {
    const Schedule::Change& change = schedule_.subqueues[id].back();
    SubQueueState& subqueue = subqueues_[id];
    subqueue.by_cause.resize(schedule_.causes.size());
    subqueue.by_cause[change.cause] += length;
    if (change.other == no_job) continue;
    int blaming = subqueue.measured;
    if (auto& own = open_[change.other]; own && own->subqueue == id) {
      own->by_cause.resize(schedule_.causes.size());
      own->by_cause[change.cause] -= length;
      own->by_cause[Schedule::own_turn] += length;
      blaming -= int{state.job(change.other).measured};
    }
    schedule_.seconds_blamed[change.other] += blaming * analysis::seconds_of(length);
  }
}

void WaitRecorder::open_wait(JobId job) {
  const int id = view_->waiting(job).subqueue;
  if (id >= std::ssize(subqueues_)) {
    subqueues_.resize(id + 1);
    schedule_.subqueues.resize(id + 1);
  }
  SubQueueState& subqueue = subqueues_[id];
  subqueue.jobs.insert(job);
  subqueue.measured += int{state_->job(job).measured};
  busy_subqueues_.insert(id);
  open_[job] = Schedule::Wait{.job = job, .subqueue = id, .from = state_->now.count(), .by_cause = subqueue.by_cause};
  for (analysis::Microseconds& time : open_[job]->by_cause) time = -time;
}

void WaitRecorder::close_wait(JobId job) {
  Schedule::Wait wait = *std::exchange(open_[job], std::nullopt);
  SubQueueState& subqueue = subqueues_[wait.subqueue];
  subqueue.jobs.erase(job);
  subqueue.measured -= int{state_->job(job).measured};
  if (subqueue.asked_about == job) subqueue.asked_about = no_job;
  if (subqueue.jobs.empty()) busy_subqueues_.erase(wait.subqueue);
  wait.to = state_->now.count();
  wait.by_cause.resize(subqueue.by_cause.size());
  for (std::size_t cause = 0; cause < subqueue.by_cause.size(); ++cause)
    wait.by_cause[cause] += subqueue.by_cause[cause];
  if (wait.to > wait.from) schedule_.waits.push_back(std::move(wait));
}

void WaitRecorder::find_cause(int subqueue) {
  // A job that was requeued may have moved to another sub-queue of the queue.
  const JobId first = state_->queue.head(view_->waiting(*subqueues_[subqueue].jobs.begin()).subqueue).job;
  const std::optional<std::string_view> obstacle = room_->obstacle(state_->job(first).shape);
  const WaitReason reason = obstacle                 ? WaitReason{*obstacle}
                            : state_->now < opening_ ? WaitReason{wait_cause::earlier.name}
                                                     : policy_->why_waiting(*view_, first);
  const bool was_asked = std::exchange(subqueues_[subqueue].asked_about, first) == first;
  std::vector<Schedule::Change>& changes = schedule_.subqueues[subqueue];
  // Between rounds a policy looks at no job, so what its last round found holds while the job in the way does.
  if (reason.cause == wait_cause::round.name && was_asked && lacks_room(changes.back().other)) return;
  const bool names_a_job = reason.other >= 0 && reason.other < state_->job_count();
  const Schedule::Change change{state_->now.count(), cause_named(reason.cause), names_a_job ? reason.other : no_job};
  if (!changes.empty() && changes.back().time == change.time) changes.pop_back();
  if (changes.empty() || changes.back().cause != change.cause || changes.back().other != change.other) {
    changes.push_back(change);
  }
}

bool WaitRecorder::lacks_room(JobId job) {
  return job != no_job && view_->is_waiting(job) && room_->obstacle(state_->job(job).shape).has_value();
}

int WaitRecorder::cause_named(std::string_view name) {
  std::vector<Schedule::Cause>& causes = schedule_.causes;
  const auto place = static_cast<int>(std::ranges::find(causes, name, &Schedule::Cause::name) - causes.begin());
  if (place == std::ssize(causes)) causes.push_back({std::string(name), "It had room, but this rule held it back"});
  return place;
}

}  // namespace farm::experiments
