#include "policies/preemption/running_order.hpp"

#include <algorithm>
#include <utility>

namespace farm::policies {
namespace {

/// What a change to an outlook costs, in steps of a search for victims.
constexpr std::int64_t steps_per_change = 2;

}  // namespace

RunningOrder::RunningOrder(const View& view, Stopper& stopper)
    : view_(view), stopper_(stopper), wasted_(view.shapes().size()) {
  view.listen(*this);
}

void RunningOrder::on_stop(const Running& running, StopReason /*reason*/) {
  remove(running.slot);
  const auto upkeep = [](const Refusal& refusal) { return steps_per_change * refusal.outlook.changes(); };
  for (Refusal& refusal : refusals_) {
    refusal.outlook.set(running, false);
    // Old savings must not keep an outlook that is no longer asked.
    refusal.spared = std::min(refusal.spared, upkeep(refusal) + 2 * cost_of_an_outlook());
  }
  std::erase_if(refusals_, [&](const Refusal& refusal) { return refusal.spared < upkeep(refusal); });
}

void RunningOrder::note(int slot) {
  has_newcomers_ = true;
  if (slot >= std::ssize(slots_)) slots_.resize(2 * slot + 1);
  if (!std::exchange(slots_[slot].is_noted, true)) unranked_.insert(std::ranges::upper_bound(unranked_, slot), slot);
}

void RunningOrder::insert(const Running& running, const Place& place) {
  slots_[running.slot].place = jobs_.insert(Stoppable::of(running, place.priority)).first;
  if (place.until < never) expiries_.push(running.slot, place.until);
  for (Refusal& refusal : refusals_) refusal.outlook.set(running, place.priority <= refusal.bar);
}

void RunningOrder::leave_out(const Running& running) {
  for (Refusal& refusal : refusals_) refusal.outlook.set(running, true);
}

void RunningOrder::remove(int slot) {
  if (const auto place = std::exchange(slots_[slot].place, std::nullopt)) jobs_.erase(*place);
  if (expiries_.contains(slot)) expiries_.erase(slot);
}

bool RunningOrder::rules_out(ShapeId shape, const Priority& bar) {
  const auto refusal = std::ranges::find(refusals_, shape, &Refusal::shape);
  if (refusal == refusals_.end() || bar < refusal->bar) return false;
  if (refusal->outlook.fits(view_.shapes()[shape])) {
    move_bar(*refusal, bar);
    if (refusal->outlook.fits(view_.shapes()[shape])) return false;
  }
  refusal->spared += refusal->steps;
  return true;
}

void RunningOrder::note_failure(ShapeId shape, const Priority& bar) {
  if (const auto known = std::ranges::find(refusals_, shape, &Refusal::shape); known != refusals_.end()) {
    known->steps = steps_;
    return move_bar(*known, bar);
  }
  wasted_[shape] += steps_;
  if (wasted_[shape] < 2 * cost_of_an_outlook()) return;
  Outlook outlook(view_);
  view_.for_each_running([&](const Running& running) {
    const auto& place = slots_[running.slot].place;
    outlook.set(running, !place || (*place)->priority <= bar);
  });
  refusals_.push_back({shape, bar, std::move(outlook), steps_, std::exchange(wasted_[shape], 0)});
}

void RunningOrder::move_bar(Refusal& refusal, const Priority& bar) {
  const bool moves_back = bar > refusal.bar;
  const Priority low = std::min(bar, refusal.bar);
  const Stoppable high{std::max(bar, refusal.bar), SimTime::max()};
  for (auto between = jobs_.lower_bound(high); between != jobs_.end() && between->priority > low; ++between) {
    refusal.outlook.set(view_.running(between->job), moves_back);
  }
  refusal.bar = bar;
}

std::int64_t RunningOrder::cost_of_an_outlook() const {
  constexpr int nodes_per_step = 4;
  constexpr int fixed_steps = 32;
  return steps_per_change * view_.running_count() + view_.cluster().node_count() / nodes_per_step + fixed_steps;
}

}  // namespace farm::policies
