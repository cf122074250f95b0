#include "engine/simulation/simulation.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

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

}  // namespace

Simulation::Simulation(RunState& state, const PolicyFactory& make_policy, std::vector<Observer*> observers)
    : state_(state), view_(state), audience_(state, std::move(observers)), unfinished_(state.job_count()) {
  const auto& jobs = state_.list.jobs;
  while (first_measured_ < state_.job_count() && !jobs[first_measured_].measured) ++first_measured_;
  moves_window_ = first_measured_;
  next_arrival_ = find_next_arrival();

  audience_.tell_observers([&](auto& observer) { observer.on_begin(state_); });
  policy_ = make_policy(view_);
  may_spread_ = policy_->spreads_jobs();
  bool needs_names = policy_->needs_node_names();
  audience_.tell_observers([&](auto& observer) { needs_names = needs_names || observer.needs_node_names(); });
  if (!needs_names) state_.space.stop_naming_nodes();
}

RunOutput Simulation::run(const std::atomic<bool>* cancel) {
  for (const auto& effect : state_.effects) effect->start(*this);
  const std::atomic<bool> never_cancelled = false;
  run_to_end(cancel != nullptr ? *cancel : never_cancelled);
  if (window_is_open_) audience_.tell_observers([&](auto& observer) { observer.on_window_close(state_); });
  RunOutput output;
  audience_.tell_observers([&](auto& observer) { observer.report(state_, output); });
  policy_->report(output);
  return output;
}

// This and `start` are the hot path. Each is compiled as one body, apart from what is marked as rare.
[[gnu::flatten]] void Simulation::run_to_end(const std::atomic<bool>& cancel) {
  while (unfinished_ > 0) {
    if (cancel.load(std::memory_order_relaxed)) give_up();
    const SimTime time = min_time(min_time(next_arrival_, timers_.earliest()), stays_.next_end());
    if (time > latest_event || ++steps_without_progress_ > most_steps_without_progress) report_stall();
    step(time);
  }
}

void Simulation::step(SimTime time) {
  audience_.tell_observers([&](auto& observer) { observer.on_advance(state_, time); });
  state_.now = time;
  while (stays_.next_end() == time) {
    stays_.end_next();
    --unfinished_;
    steps_without_progress_ = 0;
  }
  if (timers_.earliest() == time) fire_timers();
  if (state_.list.release == Release::backlog) next_arrival_ = find_next_arrival();
  for (; next_arrival_ == time; next_arrival_ = find_next_arrival()) arrive(state_.arrived++);
  decide();
  if (state_.list.release == Release::backlog) next_arrival_ = find_next_arrival();
}

[[gnu::noinline]] void Simulation::fire_timers() {
  while (timers_.earliest() == state_.now) {
    const Timers::Timer timer = timers_.pop();
    if (timer.effect != nullptr) timer.effect->on_timer(*this, timer.tag);
  }
}

SimTime Simulation::find_next_arrival() const {
  const JobId next = state_.arrived;
  if (next == state_.job_count()) return never;
  if (state_.list.release == Release::on_arrival) return state_.job(next).arrival;
  if (state_.list.release == Release::one_by_one) return SimTime{next};
  const auto room = state_.list.backlog - state_.queue.size();
  if (room <= 0) return never;
  if (next == 0) return state_.now;
  return max_time(state_.now, state_.job(next - 1).arrival + state_.job(next).arrival * state_.list.backlog / room);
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
  audience_.tell_listeners([&](auto& listener) { listener.on_arrival(job); });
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
    audience_.tell_observers([&](auto& observer) { observer.on_window_open(state_, end_is_known ? last : never); });
  } else if (state_.now > state_.job(first_measured_).arrival) {
    window_is_open_ = false;
    audience_.tell_observers([&](auto& observer) { observer.on_window_close(state_); });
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
  audience_.tell_observers([&](auto& observer) { observer.on_decided(state_, *policy_); });
}

[[gnu::noinline]] void Simulation::drop_waiting_jobs() {
  while (const Waiting dropped = state_.queue.front()) {
    state_.queue.erase(state_.states[dropped.job].handle);
    state_.states[dropped.job].phase = Phase::dropped;
  }
  unfinished_ = state_.job_count() - state_.arrived;
}

[[gnu::flatten]] void Simulation::start(JobId job, const Allocation& allocation) {
  handle_of(job, Phase::waiting, "start");
  if (!satisfies(allocation, state_.shape_of(job), state_.cluster, may_spread_)) refuse_allocation(state_, job);
  stays_.begin(job, allocation);
}

void Simulation::suspend(JobId job, const StopCost& cost, StopReason reason) {
  stays_.stop(handle_of(job, Phase::running, "stop"), cost, reason);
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

void Simulation::wake_at(SimTime time) {
  if (time <= state_.now) throw RunError("the policy asked to be woken at a time that is not in the future");
  timers_.set(time, nullptr, 0);
}

void Simulation::set_timer(Effect& effect, SimTime time, std::int64_t tag) { timers_.set(time, &effect, tag); }

void Simulation::roll_back(JobId job) { stays_.roll_back(handle_of(job, Phase::running, "roll back")); }

void Simulation::refresh_speed(JobId job) {
  stays_.refresh_speed(handle_of(job, Phase::running, "change the speed of"));
}

void Simulation::withdraw(const Piece& piece) {
  state_.space.take(piece);
  audience_.tell_listeners([&](auto& listener) { listener.on_withdraw(piece); });
}

void Simulation::restore(const Piece& piece) {
  state_.space.give(piece);
  audience_.tell_listeners([&](auto& listener) { listener.on_restore(piece); });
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
