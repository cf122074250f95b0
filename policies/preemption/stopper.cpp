#include "policies/preemption/stopper.hpp"

#include <algorithm>
#include <span>

#include "engine/effects/tenancy/qos.hpp"

namespace farm::policies {

std::vector<Option> with_stop_options(std::vector<Option> own) {
  constexpr SimTime usual = std::chrono::seconds{20};
  constexpr double longest = 1e9;
  own.insert(own.end(),
             {
                 {"checkpoint", usual,
                  "How long a stopped job holds GPUs to save its state. This is charged at its next start", 0, longest},
                 {"restart", usual, "How long a stopped job holds GPUs to start again", 0, longest},
                 {"gang_restart", usual, "Further time to start again, for a job that spans nodes", 0, longest},
                 {"lose_work", false,
                  "A stopped job saves nothing: it goes back to its last periodic checkpoint, or "
                  "to its beginning"},
                 {"min_run", SimTime{}, "A job is not stopped until it has run this long since it last started"},
             });
  return own;
}

Stopper::Stopper(const View& view, const Options& options)
    : view_(view),
      qos_(view.find<Qos>()),
      is_fill_(is_fill(view)),
      overhead_(options.duration("restart") +
                (options.is_on("lose_work") ? SimTime{} : options.duration("checkpoint"))),
      gang_overhead_(options.duration("gang_restart")),
      min_run_(options.duration("min_run")),
      loses_work_(options.is_on("lose_work")) {}

bool Stopper::qos_allows(JobId job, JobId victim) const {
  return qos_ == nullptr || !qos_->rule_of(view_.job(job)).preempts || qos_->lists(view_.job(job), view_.job(victim));
}

int Stopper::qos_key(JobId job) const {
  return qos_ != nullptr && qos_->rule_of(view_.job(job)).preempts ? view_.job(job).qos + 1 : 0;
}

bool Stopper::is_exempt(const Running& running) const {
  return is_fill_ || (qos_ != nullptr && !qos_->rule_of(view_.job(running.job)).preemptible);
}

void Stopper::wake_when_old_enough(Dispatcher& dispatcher, const Running& running) {
  const SimTime due = running.start + min_run_;
  if (next_wake_ <= view_.now() || due < next_wake_) dispatcher.actions().wake_at(next_wake_ = due);
}

bool Stopper::clear_room(Dispatcher& dispatcher, JobId job, const Candidates& candidates,
                         VictimConstraints& constraints) {
  const Stoppable* next = candidates();
  if (next == nullptr) return false;
  Trial trial = dispatcher.actions().trial();
  vacancy_.open(view_.shape_of(job));
  for (;; next = candidates()) {
    if (next == nullptr) return false;
    if (!qos_allows(job, next->job) || !constraints.may_take(next->job)) continue;
    vacancy_.vacate(next->job, next->node, next->gpus, trial);
    constraints.count(next->job, -1);
    if (vacancy_.has_room() && constraints.are_satisfied()) break;
  }
  const std::span<const Vacancy::Leaver> victims = vacancy_.leavers();
  for (std::size_t victim = victims.size() - 1; victim-- > 0;) {
    constraints.count(victims[victim].job, +1);
    if (!constraints.are_satisfied() || !vacancy_.try_to_spare(victim, trial)) {
      constraints.count(victims[victim].job, -1);
    }
  }
  trial.undo();
  for (const Vacancy::Leaver& victim : victims) {
    if (!victim.is_spared) stop(dispatcher, victim.job);
  }
  return true;
}

void Stopper::stop(Dispatcher& dispatcher, JobId victim) const {
  dispatcher.actions().stop(victim, {overhead_of(view_.running(victim)), loses_work_});
}

bool Stopper::may_stop(Dispatcher& dispatcher, const Running& running, bool order_drifts) {
  if (is_exempt(running)) return false;
  if (!is_too_young(running)) return has_had_its_turn(running.job, order_drifts);
  wake_when_old_enough(dispatcher, running);
  return false;
}

bool Stopper::outlasts_its_costs(const Running& running) const {
  const SimTime attempt = view_.now() - running.start;
  const SimTime earlier = view_.time_run(running.job) - attempt;
  const SimTime startup = max_time(overhead_of(running), running.ready_at - running.start);
  return earlier == SimTime{} || attempt >= 2 * startup + (loses_work_ ? earlier : SimTime{});
}

SimTime Stopper::overhead_of(const Running& running) const {
  const NodeId first = running.allocation.front().node;
  const auto is_elsewhere = [&](const Piece& piece) { return piece.nodes > 1 || piece.node != first; };
  return overhead_ + (std::ranges::any_of(running.allocation, is_elsewhere) ? gang_overhead_ : SimTime{});
}

void Stopper::sort(std::vector<Stoppable>& candidates, std::ptrdiff_t likely_sorted) {
  const std::greater<> goes_first;
  const auto rest = std::is_sorted_until(candidates.begin(), candidates.begin() + likely_sorted, goes_first);
  std::sort(rest, candidates.end(), goes_first);
  std::inplace_merge(candidates.begin(), rest, candidates.end(), goes_first);
}

}  // namespace farm::policies
