#include "engine/simulation/simulation.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "engine/model/accelerators.hpp"
#include "engine/model/errors.hpp"
#include "engine/simulation/proposal.hpp"
#include "engine/simulation/scenario.hpp"

namespace farm {
namespace {

/// Timers can keep a run busy for ever. It has stalled once this many instants pass and no job arrives or ends.
constexpr std::int64_t most_steps_without_progress = 200'000'000;
constexpr SimTime latest_event = never / 2;

[[noreturn, gnu::noinline]] void refuse_allocation(const RunState& state, JobId job) {
  throw RunError(fmt::format("the policy gave job {} an allocation that does not match its request",
                             state.scenario.workload().id_of(state.job(job), job)));
}

[[noreturn, gnu::noinline]] void refuse_action(const char* action, JobId job, Phase expected) {
  throw RunError(fmt::format("cannot {} job number {}, which is not {}", action, job,
                             expected == Phase::waiting ? "waiting" : "running"));
}

[[noreturn, gnu::noinline]] void give_up() { throw Cancelled(); }

/// Quicker than assignment, which calls memmove for what is mostly one piece.
void copy_pieces(const Allocation& from, Allocation& to) {
  to.clear();
  for (const Piece& piece : from) to.push_back(piece);
}

}  // namespace

template <class Tell>
void Simulation::tell_observers(Tell tell) {
  if (usage_) tell(*usage_);
  for (Observer* observer : observers_) tell(*observer);
}

template <class Tell>
void Simulation::tell_listeners(Tell tell) {
  if (usage_) tell(*usage_);
  for (Listener* listener : state_.listeners) tell(*listener);
}

Simulation::Simulation(RunState& state, const PolicyFactory& make_policy, std::vector<Observer*> observers)
    : state_(state), view_(state), observers_(std::move(observers)), unfinished_(state.job_count()) {
  const auto& jobs = state_.list.jobs;
  if (state_.list.release == Release::on_arrival && !jobs.empty()) state_.now = jobs.front().arrival;
  while (first_measured_ < state_.job_count() && !jobs[first_measured_].measured) ++first_measured_;
  moves_window_ = first_measured_;
  next_arrival_ = find_next_arrival();

  if (state_.has_clock()) usage_.emplace(state_);
  state_.effects = make_effects(state_);
  for (const auto& effect : state_.effects) {
    observers_.push_back(effect.get());
    if (const Gate* gate = effect->gate()) state_.gates.push_back(gate);
  }
  state_.listeners.assign(observers_.begin(), observers_.end());
  tell_observers([&](auto& observer) { observer.on_begin(state_); });
  policy_ = make_policy(view_);
  may_spread_ = policy_->spreads_jobs();
  bool needs_names = policy_->needs_node_names();
  tell_observers([&](auto& observer) { needs_names = needs_names || observer.needs_node_names(); });
  if (!needs_names) state_.space.stop_naming_nodes();
}

RunOutput Simulation::run(const std::atomic<bool>* cancel) {
  for (const auto& effect : state_.effects) effect->start(*this);
  const std::atomic<bool> never_cancelled = false;
  run_to_end(cancel != nullptr ? *cancel : never_cancelled);
  if (window_is_open_) tell_observers([&](auto& observer) { observer.on_window_close(state_); });
  RunOutput output;
  tell_observers([&](auto& observer) { observer.report(state_, output); });
  policy_->report(output);
  return output;
}

// This and `start` are the hot path. Each is compiled as one body, apart from what is marked as rare.
[[gnu::flatten]] void Simulation::run_to_end(const std::atomic<bool>& cancel) {
  while (unfinished_ > 0) {
    if (cancel.load(std::memory_order_relaxed)) give_up();
    const SimTime time = min_time(min_time(next_arrival_, next_timer_), ends_.top().time);
    if (time > latest_event || ++steps_without_progress_ > most_steps_without_progress) report_stall();
    step(time);
  }
}

void Simulation::step(SimTime time) {
  tell_observers([&](auto& observer) { observer.on_advance(state_, time); });
  state_.now = time;
  while (ends_.top().time == time) end(ends_.top().id);
  if (next_timer_ == time) fire_timers();
  if (state_.list.release == Release::backlog) next_arrival_ = find_next_arrival();
  for (; next_arrival_ == time; next_arrival_ = find_next_arrival()) arrive(state_.arrived++);
  decide();
  if (state_.list.release == Release::backlog) next_arrival_ = find_next_arrival();
}

[[gnu::noinline]] void Simulation::fire_timers() {
  while (next_timer_ == state_.now) {
    const Timer timer = timers_.top();
    timers_.pop();
    next_timer_ = timers_.empty() ? never : timers_.top().time;
    if (timer.effect != nullptr) timer.effect->on_timer(*this, timer.tag);
  }
}

void Simulation::add_timer(SimTime time, Effect* effect, std::int64_t tag) {
  timers_.push({time, timers_set_++, effect, tag});
  next_timer_ = timers_.top().time;
}

SimTime Simulation::find_next_arrival() const {
  const JobId next = state_.arrived;
  if (next == state_.job_count()) return never;
  if (state_.list.release == Release::on_arrival) return state_.job(next).arrival;
  if (state_.list.release == Release::one_by_one) return SimTime{next};
  return state_.queue.size() < state_.list.backlog ? state_.now : never;
}

void Simulation::arrive(JobId job) {
  steps_without_progress_ = 0;
  state_.list.jobs[job].arrival = state_.now;
  if (job == moves_window_) move_window(job);
  const bool could_run = state_.effects.empty() ? state_.shape_of(job).can_run() : submit_to_effects(job);
  if (!could_run) {
    state_.states[job].phase = Phase::rejected;
    --unfinished_;
    return;
  }
  tell_listeners([&](auto& listener) { listener.on_arrival(job); });
  enqueue(job);
}

[[gnu::noinline]] bool Simulation::submit_to_effects(JobId job) {
  for (const auto& effect : state_.effects) effect->on_submit(job, state_.list.jobs[job]);
  return state_.shape_of(job).can_run() &&
         std::ranges::all_of(state_.gates, [&](const Gate* gate) { return gate->could_ever_open(job); });
}

[[gnu::noinline]] void Simulation::move_window(JobId arriving) {
  if (arriving == first_measured_) {
    const SimTime last = state_.list.jobs.back().arrival;
    const bool end_is_known = state_.list.release == Release::on_arrival && last > state_.now;
    window_is_open_ = true;
    moves_window_ = state_.job_count() - 1;
    tell_observers([&](auto& observer) { observer.on_window_open(state_, end_is_known ? last : never); });
  } else if (state_.now > state_.job(first_measured_).arrival) {
    window_is_open_ = false;
    tell_observers([&](auto& observer) { observer.on_window_close(state_); });
  }
}

void Simulation::enqueue(JobId job) {
  const QueuePlace place = policy_->queue_place(view_, job);
  const int handle = state_.queue.push(job, state_.job(job).shape, view_.time_needed(job), place);
  JobState& state = state_.states[job];
  state.handle = handle;
  state.phase = Phase::waiting;
}

void Simulation::decide() {
  policy_->decide(view_, *this);
  for (const auto& effect : state_.effects) effect->settle(*this);
  if (!state_.has_clock()) drop_waiting_jobs();
  tell_observers([&](auto& observer) { observer.on_decided(state_, *policy_); });
}

[[gnu::noinline]] void Simulation::drop_waiting_jobs() {
  while (const Waiting dropped = state_.queue.front()) {
    state_.queue.erase(state_.states[dropped.job].handle);
    state_.states[dropped.job].phase = Phase::dropped;
  }
  unfinished_ = state_.job_count() - state_.arrived;
}

[[gnu::flatten]] void Simulation::start(JobId job, const Allocation& allocation) {
  const int handle = handle_of(job, Phase::waiting, "start");
  const Shape& shape = state_.shape_of(job);
  if (!satisfies(allocation, shape, state_.cluster, may_spread_)) refuse_allocation(state_, job);
  state_.space.take(allocation);
  state_.allocated += shape.gpus();
  Running& running = occupy_slot(job);
  running.expected_end = state_.now + state_.queue.at(handle).estimate;
  state_.queue.erase(handle);
  copy_pieces(allocation, running.allocation);

  Leftover leftover = state_.leftover(job);
  if (!state_.effects.empty()) leftover.pause += prepare(running);
  Progress& progress =
      state_.progress[running.slot] = {state_.now, state_.job(job).duration, leftover.done, leftover.pause};
  tell_listeners([&](auto& listener) { listener.on_start(running); });
  for (const auto& effect : state_.effects) {
    if (const auto checkpoints = effect->checkpoints(running)) progress.set_checkpoints(*checkpoints);
  }
  schedule_end(running);
}

Running& Simulation::occupy_slot(JobId job) {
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

[[gnu::noinline]] void Simulation::add_slot() {
  spare_slots_.push_back(static_cast<int>(state_.slots.size()));
  state_.slots.push_back({.slot = spare_slots_.back()});
  state_.progress.emplace_back();
}

[[gnu::noinline]] SimTime Simulation::prepare(const Running& running) {
  SimTime pause{};
  for (const auto& effect : state_.effects) pause += effect->prepare(running);
  if (pause > SimTime{}) {
    state_.leftovers.resize(state_.job_count());
    state_.leftovers[running.job].excused += pause;
  }
  return pause;
}

void Simulation::schedule_end(const Running& running) {
  if (!state_.has_clock()) return;
  Progress& progress = state_.progress[running.slot];
  double speed = 1;
  for (const auto& effect : state_.effects) speed *= effect->speed(running);
  progress.set_speed(speed);
  const SimTime killed = running.start + state_.job(running.job).limit - state_.states[running.job].ran +
                         state_.leftover(running.job).excused;
  ends_.push(running.slot, min_time(progress.finish(), killed));
}

void Simulation::end(int slot) {
  Running& running = state_.slots[slot];
  const bool finished = state_.progress[slot].finish() <= state_.now;
  state_.lifetimes[running.job].end = state_.now;
  state_.states[running.job].phase = finished ? Phase::finished : Phase::killed;
  --unfinished_;
  steps_without_progress_ = 0;
  release(running, finished ? StopReason::finished : StopReason::killed);
}

void Simulation::suspend(JobId job, const StopCost& cost, StopReason reason) {
  const int slot = handle_of(job, Phase::running, "stop");
  Progress& progress = state_.progress[slot];
  progress.advance(state_.now);
  const SimTime lost = cost.loses_unsaved ? progress.unsaved() : SimTime{};
  if (cost.loses_unsaved) roll_back(job);
  if (reason == StopReason::preempted && state_.job(job).measured) {
    state_.preemptions.add(MainDevices(state_.cluster).asked_by(state_.shape_of(job).request), cost.restart, lost);
  }
  state_.leftovers.resize(state_.job_count());
  state_.leftovers[job] = {progress.done(), cost.restart + (cost.loses_unsaved ? SimTime{} : progress.pause()),
                           state_.leftovers[job].excused + cost.restart + lost};
  state_.states[job].phase = Phase::waiting;
  release(state_.slots[slot], reason);
  enqueue(job);
}

void Simulation::release(Running& running, StopReason reason) {
  if (ends_.contains(running.slot)) ends_.erase(running.slot);
  state_.space.give(running.allocation);
  state_.allocated -= state_.shapes[running.shape].gpus();
  --state_.running_count;
  state_.states[running.job].ran += state_.now - running.start;
  tell_listeners([&](auto& listener) { listener.on_stop(running, reason); });
  running.job = no_job;
  spare_slots_.push_back(running.slot);
}

void Simulation::stop(JobId job, const StopCost& cost) {
  if (cost.restart < SimTime{} || cost.restart > longest_time)
    throw RunError("the policy gave an impossible restart cost");
  suspend(job, cost, StopReason::preempted);
}

void Simulation::interrupt(JobId job, const StopCost& cost) { suspend(job, cost, StopReason::interrupted); }

void Simulation::requeue(JobId job) {
  state_.queue.erase(handle_of(job, Phase::waiting, "requeue"));
  enqueue(job);
}

void Simulation::wake_at(SimTime time) {
  if (time <= state_.now) throw RunError("the policy asked to be woken at a time that is not in the future");
  add_timer(time, nullptr, 0);
}

void Simulation::set_timer(Effect& effect, SimTime time, std::int64_t tag) { add_timer(time, &effect, tag); }

void Simulation::roll_back(JobId job) {
  const int slot = handle_of(job, Phase::running, "roll back");
  Progress& progress = state_.progress[slot];
  progress.advance(state_.now);
  tell_observers([&](auto& observer) { observer.on_work_lost(state_.slots[slot], progress.unsaved()); });
  progress.roll_back();
  refresh_speed(job);
}

void Simulation::refresh_speed(JobId job) {
  const int slot = handle_of(job, Phase::running, "change the speed of");
  state_.progress[slot].advance(state_.now);
  schedule_end(state_.slots[slot]);
}

void Simulation::withdraw(const Piece& piece) {
  state_.space.take(piece);
  tell_listeners([&](auto& listener) { listener.on_withdraw(piece); });
}

void Simulation::restore(const Piece& piece) {
  state_.space.give(piece);
  tell_listeners([&](auto& listener) { listener.on_restore(piece); });
}

int Simulation::handle_of(JobId job, Phase expected, const char* action) const {
  if (job < 0 || job >= state_.job_count() || state_.states[job].phase != expected) {
    refuse_action(action, job, expected);
  }
  return state_.states[job].handle;
}

[[gnu::noinline]] void Simulation::report_stall() const {
  const auto& states = state_.states;
  const auto stuck = std::find_if(states.begin(), states.end(), [](const JobState& state) {
    return state.phase == Phase::waiting || state.phase == Phase::running || state.phase == Phase::to_come;
  });
  const auto job = static_cast<JobId>(stuck - states.begin());
  throw Stalled(fmt::format("job {} ({} GPUs) can make no progress after {} s",
                            state_.scenario.workload().id_of(state_.job(job), job),
                            to_gpus(state_.shape_of(job).gpus()), to_seconds(state_.now)));
}

}  // namespace farm
