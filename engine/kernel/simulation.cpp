#include "engine/kernel/simulation.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "engine/kernel/proposal.hpp"

namespace farm {
namespace {

constexpr SimTime latest_event = never / 2;

[[noreturn, gnu::noinline]] void refuse_allocation(const RunState& state, JobId job) {
  throw RunError(fmt::format("the policy gave job {} an allocation that does not match its request", state.id_of(job)));
}

[[noreturn, gnu::noinline]] void refuse_action(const char* action, JobId job, Phase expected) {
  throw RunError(fmt::format("cannot {} job number {}, which is not {}", action, job,
                             expected == Phase::waiting ? "waiting" : "running"));
}

[[noreturn, gnu::noinline]] void give_up() { throw Cancelled(); }

}  // namespace

Simulation::Simulation(RunState& state, const Parts& parts)
    : Actions(state.space),
      state_(state),
      source_(parts.source),
      others_{parts.effects, parts.observers},
      unfinished_(state.job_count()) {
  for (Effect* effect : parts.effects) {
    others_.observers.push_back(effect);
    if (const Limit* limit = effect->start_limit()) state_.limits.push_back(limit);
  }
  others_.listeners.assign(others_.observers.begin(), others_.observers.end());
  for (Observer* observer : others_.observers) observer->on_begin(state_);
  if (parts.make_policy) set_up_policy(parts);
  for (Effect* effect : others_.effects) effect->start(*this);
}

void Simulation::set_up_policy(const Parts& parts) {
  Setup setup;
  state_.setup = &setup;
  policy_ = parts.make_policy(view_);
  state_.setup = nullptr;

  others_.listeners.insert(others_.listeners.end(), setup.listeners.begin(), setup.listeners.end());
  for (NodeWatcher* watcher : setup.watchers) state_.space.watch(*watcher);
  state_.queue.rank_groups_by(setup.group_ranks);
  state_.round = setup.round;
  may_spread_ = setup.spreads_jobs;
  may_resize_ = setup.resizes_jobs;
  if (!setup.tells_nodes_apart && !parts.tell_nodes_apart) state_.space.stop_naming_nodes();
}

// This and `start` are the hot path. Each is compiled as one body, apart from what is marked as rare.
[[gnu::flatten]] void Simulation::run_to_end(const std::atomic<bool>& cancel) {
  while (advance()) {
    if (cancel.load(std::memory_order_relaxed)) give_up();
    decide();
  }
}

bool Simulation::advance() {
  settle_effects();
  if (unfinished_ == 0) return false;
  if (!next_arrival_.is_fixed) ask_source();
  const SimTime time = min_time(min_time(next_arrival_.time, timers_.earliest()), running_.next_end());
  if (time > latest_event || stall_detector_.has_stalled()) report_stall();
  for (Observer* observer : others_.observers) observer->on_advance(state_, time);
  state_.now = time;

  while (running_.next_end() == time) {
    running_.end_next();
    --unfinished_;
    stall_detector_.note_arrival_or_end();
  }
  if (timers_.earliest() == time) fire_timers();
  if (!next_arrival_.is_fixed) ask_source();
  for (; next_arrival_.time == time; ask_source()) arrive(next_arrival_.job);
  is_settled_ = false;
  return true;
}

void Simulation::finish(RunOutput& output) {
  settle_effects();
  if (window_is_open_) close_window();
  for (Observer* observer : others_.observers) observer->report(state_, output);
  if (policy_) policy_->report(output);
}

void Simulation::settle_effects() {
  if (others_.effects.empty() || std::exchange(is_settled_, true)) return;
  for (Effect* effect : others_.effects) effect->settle(*this);
}

[[gnu::noinline]] void Simulation::fire_timers() {
  while (timers_.earliest() == state_.now) {
    const Timers::Timer timer = timers_.pop();
    if (timer.effect != nullptr) timer.effect->on_timer(*this, timer.tag);
  }
}

void Simulation::ask_source() {
  next_arrival_ = state_.arrivals < state_.job_count() ? source_.next(state_) : JobSource::Arrival{.is_fixed = true};
}

void Simulation::arrive(JobId job) {
  stall_detector_.note_arrival_or_end();
  state_.jobs[job].arrival = state_.now;
  state_.states[job] = {.turn = state_.arrivals++, .phase = Phase::arriving};
  state_.newest = job;
  if (window_start_ == never && state_.job(job).measured) open_window();
  if (state_.arrivals == state_.job_count() && state_.now > window_start_) close_window();

  const bool could_run = others_.effects.empty() ? state_.shape_of(job).can_run() : submit_to_effects(job);
  if (!could_run) {
    state_.states[job].phase = Phase::rejected;
    --unfinished_;
    return;
  }
  for (Listener* listener : others_.listeners) listener->on_arrival(job);
  enqueue(job);
}

[[gnu::noinline]] bool Simulation::submit_to_effects(JobId job) {
  for (Effect* effect : others_.effects) effect->on_submit(job, state_.jobs[job]);
  return (state_.shape_of(job).can_run() || could_run_smaller(job)) &&
         std::ranges::all_of(state_.limits, [&](const Limit* limit) { return limit->could_ever_allow(job); });
}

[[gnu::noinline]] void Simulation::open_window() {
  window_start_ = state_.now;
  window_is_open_ = true;
  const SimTime last = source_.last_arrival(state_);
  for (Observer* observer : others_.observers) observer->on_window_open(state_, last > state_.now ? last : never);
}

[[gnu::noinline]] void Simulation::close_window() {
  window_is_open_ = false;
  for (Observer* observer : others_.observers) observer->on_window_close(state_);
}

void Simulation::enqueue(JobId job) {
  const QueuePlace place = policy_ ? policy_->queue_place(view_, job) : QueuePlace{};
  JobState& state = state_.states[job];
  state.handle = state_.queue.push(job, state.turn, state_.job(job).shape, state_.time_needed(job), place);
  state.phase = Phase::waiting;
}

[[gnu::flatten]] void Simulation::start(JobId job, const Allocation& allocation) {
  handle_of(job, Phase::waiting, "start");
  if (!satisfies(allocation, state_.shape_of(job), state_.cluster, may_spread_)) refuse_allocation(state_, job);
  running_.begin(job, allocation);
}

void Simulation::suspend(JobId job, const StopCost& cost, StopReason reason) {
  running_.stop(handle_of(job, Phase::running, "stop"), cost, reason);
  enqueue(job);
}

void Simulation::stop(JobId job, const StopCost& cost) {
  if (cost.restart < SimTime{} || cost.restart > longest_time) {
    throw RunError("the policy gave an impossible restart cost");
  }
  suspend(job, cost, StopReason::preempted);
}

void Simulation::interrupt(JobId job, const StopCost& cost) { suspend(job, cost, StopReason::interrupted); }

void Simulation::requeue(JobId job) {
  state_.queue.erase(handle_of(job, Phase::waiting, "requeue"));
  enqueue(job);
}

void Simulation::drop(JobId job) {
  state_.queue.erase(handle_of(job, Phase::waiting, "drop"));
  state_.states[job].phase = Phase::dropped;
  --unfinished_;
}

void Simulation::wake_at(SimTime time) {
  if (time <= state_.now) throw RunError("the policy asked to be woken at a time that is not in the future");
  timers_.set(time, nullptr, 0);
}

void Simulation::set_timer(Effect& effect, SimTime time, std::int64_t tag) { timers_.set(time, &effect, tag); }

void Simulation::roll_back(JobId job) { running_.roll_back(handle_of(job, Phase::running, "roll back")); }

void Simulation::refresh_speed(JobId job) {
  running_.refresh_speed(handle_of(job, Phase::running, "change the speed of"));
}

void Simulation::withdraw(const Piece& piece) {
  state_.space.take(piece);
  for (Listener* listener : others_.listeners) listener->on_withdraw(piece);
}

void Simulation::restore(const Piece& piece) {
  state_.space.give(piece);
  for (Listener* listener : others_.listeners) listener->on_restore(piece);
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
  std::string message = fmt::format("job {} ({} GPUs) can make no progress after {} s", state_.id_of(job),
                                    to_gpus(state_.shape_of(job).gpus()), to_seconds(state_.now));
  for (const Effect* effect : others_.effects) {
    if (const auto cause = effect->stall_cause(); !cause.empty()) message += fmt::format(". Perhaps {}", cause);
  }
  throw Stalled(message);
}

}  // namespace farm
