#include "engine/simulation/stays.hpp"

#include "engine/model/accelerators.hpp"

namespace farm {
namespace {

/// Quicker than assignment, which calls memmove for what is mostly one piece.
void copy_pieces(const Allocation& from, Allocation& to) {
  to.clear();
  for (const Piece& piece : from) to.push_back(piece);
}

}  // namespace

void Stays::begin(JobId job, const Allocation& allocation) {
  const int handle = state_.states[job].handle;
  state_.space.take(allocation);
  state_.allocated += state_.shape_of(job).gpus();
  Running& running = occupy_slot(job);
  running.expected_end = state_.now + state_.queue.at(handle).estimate;
  state_.queue.erase(handle);
  copy_pieces(allocation, running.allocation);

  Leftover leftover = state_.leftover(job);
  if (!state_.effects.empty()) leftover.pause += prepare(running);
  Progress& progress =
      state_.progress[running.slot] = {state_.now, state_.job(job).duration, leftover.done, leftover.pause};
  audience_.tell_listeners([&](auto& listener) { listener.on_start(running); });
  for (const auto& effect : state_.effects) {
    if (const auto checkpoints = effect->checkpoints(running)) progress.set_checkpoints(*checkpoints);
  }
  schedule_end(running);
}

Running& Stays::occupy_slot(JobId job) {
  if (spare_slots_.empty()) add_slot();
  Running& running = state_.slots[spare_slots_.back()];
  spare_slots_.pop_back();
  running.job = job;
  running.shape = state_.job(job).shape;
  running.start = state_.now;
  state_.lifetimes[job].start = min_time(state_.lifetimes[job].start, state_.now);
  ++state_.running_count;
  JobState& state = state_.states[job];
  state.handle = running.slot;
  state.phase = Phase::running;
  return running;
}

[[gnu::noinline]] void Stays::add_slot() {
  spare_slots_.push_back(static_cast<int>(state_.slots.size()));
  state_.slots.push_back({.slot = spare_slots_.back()});
  state_.progress.emplace_back();
}

[[gnu::noinline]] SimTime Stays::prepare(const Running& running) {
  SimTime pause{};
  for (const auto& effect : state_.effects) pause += effect->prepare(running);
  if (pause > SimTime{}) {
    state_.leftovers.resize(state_.job_count());
    state_.leftovers[running.job].excused += pause;
  }
  return pause;
}

void Stays::schedule_end(const Running& running) {
  if (!state_.has_clock()) return;
  Progress& progress = state_.progress[running.slot];
  double speed = 1;
  for (const auto& effect : state_.effects) speed *= effect->speed(running);
  progress.set_speed(speed);
  const SimTime killed = running.start + state_.job(running.job).limit - state_.states[running.job].ran +
                         state_.leftover(running.job).excused;
  ends_.push(running.slot, min_time(progress.finish(), killed));
}

void Stays::end_next() {
  const int slot = ends_.top().id;
  Running& running = state_.slots[slot];
  const bool finished = state_.progress[slot].finish() <= state_.now;
  state_.lifetimes[running.job].end = state_.now;
  state_.states[running.job].phase = finished ? Phase::finished : Phase::killed;
  release(running, finished ? StopReason::finished : StopReason::killed);
}

void Stays::stop(int slot, const StopCost& cost, StopReason reason) {
  const JobId job = state_.slots[slot].job;
  Progress& progress = state_.progress[slot];
  progress.advance(state_.now);
  const SimTime lost = cost.loses_unsaved ? progress.unsaved() : SimTime{};
  if (cost.loses_unsaved) roll_back(slot);
  if (reason == StopReason::preempted && state_.job(job).measured) {
    state_.preemptions.add(MainDevices(state_.cluster).asked_by(state_.shape_of(job).request), cost.restart, lost);
  }
  state_.leftovers.resize(state_.job_count());
  state_.leftovers[job] = {progress.done(), cost.restart + (cost.loses_unsaved ? SimTime{} : progress.pause()),
                           state_.leftovers[job].excused + cost.restart};
  state_.states[job].phase = Phase::waiting;
  release(state_.slots[slot], reason);
}

void Stays::release(Running& running, StopReason reason) {
  if (ends_.contains(running.slot)) ends_.erase(running.slot);
  state_.space.give(running.allocation);
  state_.allocated -= state_.shapes[running.shape].gpus();
  --state_.running_count;
  state_.states[running.job].ran += state_.now - running.start;
  audience_.tell_listeners([&](auto& listener) { listener.on_stop(running, reason); });
  running.job = no_job;
  spare_slots_.push_back(running.slot);
}

void Stays::roll_back(int slot) {
  Progress& progress = state_.progress[slot];
  progress.advance(state_.now);
  audience_.tell_observers([&](auto& observer) { observer.on_work_lost(state_.slots[slot], progress.unsaved()); });
  state_.leftovers.resize(state_.job_count());
  state_.leftovers[state_.slots[slot].job].excused += progress.unsaved_time();
  progress.roll_back();
  refresh_speed(slot);
}

void Stays::refresh_speed(int slot) {
  state_.progress[slot].advance(state_.now);
  schedule_end(state_.slots[slot]);
}

}  // namespace farm
