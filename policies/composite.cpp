#include "policies/composite.hpp"

#include <utility>

namespace farm::policies {

Composite::Composite(const View& view, Parts parts, SimTime interval)
    : parts_(std::move(parts)),
      dispatcher_(view, *parts_.order, *parts_.placement, parts_.preemption.get(), all_gates(view)),
      interval_(view.has_clock() ? interval : SimTime{}),
      only_admits_(interval_ == SimTime{} && !parts_.preemption && parts_.order->stands_still()) {
  view.declare_rounds(interval_);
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
  if (parts_.preemption) parts_.preemption->prepare(dispatcher_);
  parts_.admission->admit(dispatcher_);
  if (!view.queue().empty()) wake_for_order(view, actions);
}

void Composite::wake_for_order(const View& view, Actions& actions) {
  SimTime change = parts_.order->next_change(view);
  if (change <= view.now()) change = interval_ > SimTime{} && view.running_count() > 0 ? view.now() + interval_ : never;
  if (change != never && change != next_change_) actions.wake_at(next_change_ = change);
}

QueuePlace Composite::queue_place(const View& view, JobId job) {
  QueuePlace place = parts_.order->place_of(view, job);
  if (!dispatcher_.gates().empty()) place.partition = partition_of(job);
  return place;
}

bool Composite::needs_node_names() const {
  const std::vector<const Component*> all = components();
  return std::any_of(all.begin(), all.end(), [](const Component* part) { return part->needs_node_names(); });
}

WaitReason Composite::why_waiting(const View& view, JobId job) {
  for (const Gate* gate : dispatcher_.gates()) {
    if (gate->check(job) != Passage::open) return {gate->name()};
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

std::vector<const Gate*> Composite::all_gates(const View& view) const {
  std::vector<const Gate*> gates(view.gates().begin(), view.gates().end());
  for (const Component* component : components()) {
    if (const Gate* gate = component->gate()) gates.push_back(gate);
  }
  return gates;
}

bool Composite::is_between_rounds(const View& view) const {
  return interval_ > SimTime{} && view.now() % interval_ != SimTime{};
}

[[gnu::noinline]] int Composite::partition_of(JobId job) {
  int partition = 0;
  for (const Gate* gate : dispatcher_.gates()) {
    const int unused = static_cast<int>(partitions_.size()) + 1;
    partition = partitions_.try_emplace({partition, gate->partition(job)}, unused).first->second;
  }
  return partition;
}

}  // namespace farm::policies
