#include "policies/composite.hpp"

#include <utility>

namespace farm::policies {

Composite::Composite(const View& view, Parts parts, SimTime interval)
    : parts_(std::move(parts)),
      dispatcher_(view, *parts_.order, *parts_.placement, parts_.preemption.get(), all_limits(view)),
      interval_(is_fill(view) ? SimTime{} : interval),
      only_admits_(interval_ == SimTime{} && !parts_.preemption && parts_.order->stands_still()),
      needs_room_(!parts_.preemption && parts_.admission->needs_room() && !parts_.placement->spreads_jobs() &&
                  !is_fill(view)) {
  view.setup().round = interval_;
  view.setup().spreads_jobs = parts_.placement->spreads_jobs();
}

void Composite::decide(const View& view, Actions& actions) {
  if (view.queue().empty()) return;
  dispatcher_.begin_decision(actions);
  only_admits_ ? parts_.admission->admit(dispatcher_) : decide_in_full(view, actions);
}

[[gnu::noinline]] void Composite::decide_in_full(const View& view, Actions& actions) {
  if (is_between_rounds(view)) {
    if (next_round_ > view.now()) return;
    next_round_ = view.now() - view.now() % interval_ + (view.now() > SimTime{} ? interval_ : SimTime{});
    return actions.wake_at(next_round_);
  }
  parts_.order->update(view, actions);
  if (!needs_room_ || dispatcher_.some_subqueue_has_room()) {
    parts_.order->sort_queue(view, actions);
    if (parts_.preemption) {
      const int running = view.running_count();
      parts_.preemption->prepare(dispatcher_);
      if (view.running_count() < running) parts_.order->sort_queue(view, actions);
    }
    parts_.admission->admit(dispatcher_);
  }
  if (!view.queue().empty()) wake_for_order(view, actions);
}

void Composite::wake_for_order(const View& view, Actions& actions) {
  SimTime change = parts_.order->next_change(view);
  if (change <= view.now()) change = interval_ > SimTime{} && view.running_count() > 0 ? view.now() + interval_ : never;
  if (change != never && change != next_change_) actions.wake_at(next_change_ = change);
}

QueuePlace Composite::queue_place(const View& view, JobId job) {
  QueuePlace place = parts_.order->place_of(view, job);
  if (!dispatcher_.limits().empty() || parts_.preemption) place.limit_key = limit_key_of(job);
  return place;
}

WaitReason Composite::why_waiting(const View& view, JobId job) {
  for (const Limit* limit : dispatcher_.limits()) {
    if (limit->check(job) != LimitVerdict::allows) return {limit->name()};
  }
  return is_between_rounds(view) ? WaitReason{"round"} : parts_.admission->why_waiting(dispatcher_, job);
}

void Composite::report(RunOutput& output) const {
  for (const Component* component : components()) component->report(output);
}

std::vector<const Component*> Composite::components() const {
  std::vector<const Component*> all{parts_.order.get(), parts_.admission.get(), parts_.placement.get()};
  if (parts_.preemption) all.push_back(parts_.preemption.get());
  return all;
}

std::vector<const Limit*> Composite::all_limits(const View& view) const {
  std::vector<const Limit*> limits(view.limits().begin(), view.limits().end());
  for (const Component* component : components()) {
    if (const Limit* limit = component->start_limit()) limits.push_back(limit);
  }
  return limits;
}

bool Composite::is_between_rounds(const View& view) const {
  return interval_ > SimTime{} && view.now() % interval_ != SimTime{};
}

[[gnu::noinline]] int Composite::limit_key_of(JobId job) {
  int limit_key = 0;
  const auto fold = [&](std::int64_t key) {
    const int unused = static_cast<int>(limit_keys_.size()) + 1;
    limit_key = limit_keys_.try_emplace({limit_key, key}, unused).first->second;
  };
  for (const Limit* limit : dispatcher_.limits()) fold(limit->limit_key(job));
  if (const std::int64_t reach = parts_.preemption ? parts_.preemption->reach_key(job) : 0) fold(reach);
  return limit_key;
}

}  // namespace farm::policies
