#include "policies/preemption/stopper.hpp"

#include <algorithm>
#include <tuple>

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
      overhead_(options.duration("restart") +
                (options.is_on("lose_work") ? SimTime{} : options.duration("checkpoint"))),
      gang_overhead_(options.duration("gang_restart")),
      min_run_(options.duration("min_run")),
      loses_work_(options.is_on("lose_work")) {}

bool Stopper::qos_allows(JobId job, JobId victim) const {
  return qos_ == nullptr || !qos_->rule_of(view_.job(job)).preempts || qos_->lists(view_.job(job), view_.job(victim));
}

[[gnu::flatten]] void Stopper::list_behind(Dispatcher& dispatcher, const Priority& bar,
                                           std::vector<Stoppable>& candidates) {
  list(dispatcher, candidates, [&](const Running& running) {
    const Priority priority = dispatcher.order().priority_of(view_, running.job);
    return priority > bar && running.start < view_.now() ? std::optional(priority) : std::nullopt;
  });
}

bool Stopper::clear_room(Dispatcher& dispatcher, JobId job, std::span<const Stoppable> candidates,
                         VictimConstraints& constraints) {
  const Shape& shape = view_.shape_of(job);
  Milli within_reach = view_.space().free_gpus();
  for (const Stoppable& candidate : candidates) within_reach += candidate.gpus;
  if (candidates.empty() || within_reach < shape.gpus()) return false;

  Trial trial = dispatcher.actions().trial();
  const auto change = [&](JobId victim, int sign) {
    for (const Piece& piece : view_.running(victim).allocation) sign < 0 ? trial.give(piece) : trial.take(piece);
    constraints.count(victim, sign);
    return constraints.are_satisfied() && view_.space().fits(shape);
  };
  victims_.clear();
  bool has_room = false;
  for (auto next = candidates.begin(); !has_room; ++next) {
    if (next == candidates.end()) return false;
    if (!view_.is_running(next->job) || !qos_allows(job, next->job) || !constraints.may_take(next->job)) continue;
    has_room = change(victims_.emplace_back(next->job), -1);
  }
  for (auto victim = victims_.rbegin() + 1; victim != victims_.rend(); ++victim) {
    if (change(*victim, +1)) {
      *victim = no_job;
    } else {
      change(*victim, -1);
    }
  }
  trial.undo();
  for (const JobId victim : victims_) {
    if (victim != no_job) stop(dispatcher, victim);
  }
  return true;
}

void Stopper::stop(Dispatcher& dispatcher, JobId victim) const {
  dispatcher.actions().stop(victim, {overhead_of(view_.running(victim)), loses_work_});
}

bool Stopper::may_stop(Dispatcher& dispatcher, const Running& running, bool order_drifts) {
  const SimTime now = view_.now();
  if (is_fill(view_) || (qos_ != nullptr && !qos_->rule_of(view_.job(running.job)).preemptible)) return false;
  const SimTime attempt = now - running.start;
  if (attempt < min_run_) {
    const SimTime due = running.start + min_run_;
    if (next_wake_ <= now || due < next_wake_) dispatcher.actions().wake_at(next_wake_ = due);
    return false;
  }
  if (!order_drifts && min_run_ == SimTime{}) return true;
  // Here jobs can take turns for ever, so each turn must outlast its start-up, and the work that earlier ones lost.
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
  const auto goes_first = [](const Stoppable& one, const Stoppable& other) {
    return std::tie(one.priority, one.start, one.job) > std::tie(other.priority, other.start, other.job);
  };
  const auto rest = std::is_sorted_until(candidates.begin(), candidates.begin() + likely_sorted, goes_first);
  std::sort(rest, candidates.end(), goes_first);
  std::inplace_merge(candidates.begin(), rest, candidates.end(), goes_first);
}

}  // namespace farm::policies
