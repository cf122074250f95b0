#include "policies/preemption/jobs_behind.hpp"

#include <functional>

namespace farm::policies {

[[gnu::flatten]] bool JobsBehind::clear_room(Dispatcher& dispatcher, JobId job, const Priority& bar) {
  open(dispatcher, bar);
  if (slope_) return kept_.clear_room(dispatcher, job, kept_bar(), started_before());
  auto next = listed_.cbegin();
  const auto candidates = [&]() -> const Stoppable* {
    for (; next != listed_.cend() && next->priority > bar; ++next) {
      // Since it was listed, a job may have stopped, started again elsewhere, or moved up as others stopped.
      if (view_.is_running(next->job) && priority_if_behind(next->job)) return &*next++;
    }
    return nullptr;
  };
  VictimConstraints none;
  return stopper_.clear_room(dispatcher, job, std::cref(candidates), none);
}

[[gnu::flatten]] const std::vector<Stoppable>& JobsBehind::all(Dispatcher& dispatcher, const Priority& bar) {
  open(dispatcher, bar);
  if (!slope_) return listed_;
  listed_.clear();
  kept_.rewind();
  while (const Stoppable* next = kept_.next(kept_bar(), started_before())) {
    listed_.emplace_back(*next).priority.key += gain_;
  }
  return listed_;
}

[[gnu::noinline, gnu::flatten]] void JobsBehind::open(Dispatcher& dispatcher, const Priority& bar) {
  bar_ = bar;
  // Jobs are tried in order, so the list for a decision's first mostly serves the rest.
  if (!listed_behind_ || bar < *listed_behind_) {
    listed_behind_ = bar;
  } else if (!slope_ || !kept_.has_newcomers()) {
    return;
  }
  order_ = &dispatcher.order();
  slope_ = order_->key_slope();
  if (!slope_) {
    return stopper_.list(dispatcher, listed_, [&](const Running& running) { return priority_if_behind(running.job); });
  }
  gain_ = *slope_ * view_.now().count();
  const auto place_of = [&](const Running& running) {
    const auto [rank, key] = order_->priority_of(view_, running.job);
    return RunningOrder::Place{{rank, key - gain_}, order_->next_jump(view_, running.job)};
  };
  kept_.catch_up(dispatcher, place_of, [&](JobId job) { return priority_if_behind(job).has_value(); });
}

std::optional<Priority> JobsBehind::priority_if_behind(JobId job) const {
  if (view_.running(job).start == view_.now()) return std::nullopt;
  const Priority priority = order_->priority_of(view_, job);
  return priority > bar_ ? std::optional(priority) : std::nullopt;
}

}  // namespace farm::policies
