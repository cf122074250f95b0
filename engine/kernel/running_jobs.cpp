#include "engine/kernel/running_jobs.hpp"

#include <algorithm>

namespace farm {
namespace {

/// Quicker than assignment, which calls memmove for what is mostly one piece.
void copy_pieces(const Allocation& from, Allocation& to) {
  to.clear();
  for (const Piece& piece : from) to.push_back(piece);
}

/// Whether a job has run at another size, so that its limit bounds work and not time, and has more work than that.
bool has_work_past_limit(const Submission& job, const SavedProgress& saved) {
  return saved.limit_credit > longest_time && job.duration > job.limit;
}

/// The work at which a job ends, finished or killed.
Work work_to_end(const Submission& job, const SavedProgress& saved) {
  return has_work_past_limit(job, saved) ? std::max(Work{job.limit}, saved.done + least_work) : job.work();
}

}  // namespace

void RunningJobs::begin(JobId job, const Allocation& allocation, ShapeId granted) {
  const int handle = state_.states[job].handle;
  state_.space.take(allocation);
  Running& running = occupy_slot(job, granted);
  state_.allocated += running.gpus;
  running.expected_end = state_.now + state_.queue.at(handle).estimate;
  state_.queue.erase(handle);
  copy_pieces(allocation, running.allocation);

  SavedProgress saved = state_.saved_progress(job);
  if (!others_.effects.empty()) saved.pause += prepare(running);
  const Work work = work_to_end(state_.job(job), saved);
  Progress& progress = state_.progress[running.slot] = {state_.now, work, saved.done, saved.pause};
  for (Listener* listener : others_.listeners) listener->on_start(running);
  for (Effect* effect : others_.effects) {
    if (const auto checkpoints = effect->checkpoints(running)) progress.set_checkpoints(*checkpoints);
  }
  schedule_end(running);
}

Running& RunningJobs::occupy_slot(JobId job, ShapeId granted) {
  if (spare_slots_.empty()) add_slot();
  Running& running = state_.slots[spare_slots_.back()];
  spare_slots_.pop_back();
  running.job = job;
  running.shape = granted;
  running.gpus = state_.shape_of(running).gpus();
  running.start = state_.now;
  state_.lifetimes[job].start = min_time(state_.lifetimes[job].start, state_.now);
  ++state_.running_count;
  JobState& state = state_.states[job];
  state.handle = running.slot;
  state.phase = Phase::running;
  return running;
}

[[gnu::noinline]] void RunningJobs::add_slot() {
  spare_slots_.push_back(static_cast<int>(state_.slots.size()));
  state_.slots.push_back({.slot = spare_slots_.back()});
  state_.progress.emplace_back();
}

[[gnu::noinline]] SimTime RunningJobs::prepare(const Running& running) {
  SimTime pause{};
  for (Effect* effect : others_.effects) pause += effect->prepare(running);
  if (pause > SimTime{}) {
    state_.saved.resize(state_.job_count());
    state_.saved[running.job].limit_credit += pause;
  }
  return pause;
}

void RunningJobs::schedule_end(Running& running) {
  Progress& progress = state_.progress[running.slot];
  double speed = 1;
  for (Effect* effect : others_.effects) speed *= effect->speed(running);
  progress.set_speed(speed);
  running.ready_at = progress.ready_at();
  const SimTime killed = running.start + state_.job(running.job).limit - state_.states[running.job].ran +
                         state_.saved_progress(running.job).limit_credit;
  ends_.push(running.slot, min_time(progress.finish(), killed));
}

void RunningJobs::end_next() {
  const int slot = ends_.top().id;
  Running& running = state_.slots[slot];
  const bool finished = state_.progress[slot].finish() <= state_.now &&
                        !has_work_past_limit(state_.job(running.job), state_.saved_progress(running.job));
  state_.lifetimes[running.job].end = state_.now;
  state_.states[running.job].phase = finished ? Phase::finished : Phase::killed;
  release(running, finished ? StopReason::finished : StopReason::killed);
}

void RunningJobs::stop(int slot, const StopCost& cost, StopReason reason) {
  const JobId job = state_.slots[slot].job;
  Progress& progress = state_.progress[slot];
  progress.advance(state_.now);
  const Work lost = cost.loses_unsaved ? progress.unsaved() : Work{};
  if (cost.loses_unsaved) roll_back(slot);
  // A restart that is cut short and dropped was credited in full when it was charged.
  const SimTime unspent = cost.loses_unsaved ? progress.pause() : SimTime{};
  if (reason == StopReason::preempted) {
    for (Observer* observer : others_.observers) observer->on_preempt(state_.slots[slot], cost.restart, lost);
  }
  state_.saved.resize(state_.job_count());
  state_.saved[job] = {progress.done(), cost.restart + (cost.loses_unsaved ? SimTime{} : progress.pause()),
                       state_.saved[job].limit_credit + cost.restart - unspent};
  state_.states[job].phase = Phase::waiting;
  release(state_.slots[slot], reason);
}

void RunningJobs::release(Running& running, StopReason reason) {
  if (ends_.contains(running.slot)) ends_.erase(running.slot);
  state_.space.give(running.allocation);
  state_.allocated -= running.gpus;
  --state_.running_count;
  state_.states[running.job].ran += state_.now - running.start;
  if (state_.is_granted(running.shape)) state_.extra_gpu_time[running.job] += state_.extra_gpu_time_of(running);
  for (Listener* listener : others_.listeners) listener->on_stop(running, reason);
  running.job = no_job;
  spare_slots_.push_back(running.slot);
}

void RunningJobs::roll_back(int slot) {
  Progress& progress = state_.progress[slot];
  progress.advance(state_.now);
  for (Observer* observer : others_.observers) observer->on_work_lost(state_.slots[slot], progress.unsaved());
  state_.saved.resize(state_.job_count());
  state_.saved[state_.slots[slot].job].limit_credit += progress.unsaved_time();
  progress.roll_back();
  refresh_speed(slot);
}

void RunningJobs::refresh_speed(int slot) {
  state_.progress[slot].advance(state_.now);
  schedule_end(state_.slots[slot]);
}

}  // namespace farm
