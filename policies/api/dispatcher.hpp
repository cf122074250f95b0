#pragma once

#include <span>
#include <vector>

#include "policies/api/parts.hpp"

namespace farm::policies {

/// What an admission or a preemption works with: the run, the limits, and the policy's other parts.
class Dispatcher {
 public:
  /// `preemption` may be null. The parts and limits outlive this.
  Dispatcher(const View& view, Order& order, Placement& placement, Preemption* preemption,
             std::vector<const Limit*> limits)
      : view_(view),
        order_(order),
        placement_(placement),
        preemption_(preemption),
        limits_(std::move(limits)),
        spreads_jobs_(placement.spreads_jobs()),
        is_fill_(is_fill(view)),
        is_plain_(limits_.empty() && preemption == nullptr) {}

  void begin_decision(Actions& actions) { actions_ = &actions; }

  const View& view() const { return view_; }
  Actions& actions() const { return *actions_; }
  Order& order() const { return order_; }
  Placement& placement() const { return placement_; }
  std::span<const Limit* const> limits() const { return limits_; }
  bool preempts() const { return preemption_ != nullptr; }
  bool always_reclaims() const { return preempts() && preemption_->always_reclaims(); }

  /// The answer of the first limit that is not open.
  LimitVerdict verdict(JobId job) const {
    for (const Limit* limit : limits_) {
      if (const LimitVerdict verdict = limit->check(job); verdict != LimitVerdict::allows) return verdict;
    }
    return LimitVerdict::allows;
  }
  /// The first waiting job that passes the limits, if any.
  Waiting first() const;

  /// Whether a job of that sub-queue has room now. In a flat pool this spares a look at its shape.
  bool has_room(const SubQueue& subqueue) const {
    const Space& space = view_.space();
    return subqueue.gpus <= space.free_gpus() && (!space.names_nodes() || space.fits(view_.shapes()[subqueue.shape]));
  }
  /// The same, but for a placement that spreads jobs, which may find room where no layout has it.
  bool might_place(const SubQueue& subqueue) const {
    return spreads_jobs_ ? subqueue.gpus <= view_.space().free_gpus() : has_room(subqueue);
  }
  /// Whether any waiting job has room now, be its limits open or not.
  bool some_subqueue_has_room() const {
    const Queue& queue = view_.queue();
    for (auto rest = queue.subqueues(); !rest.empty(); rest = rest.subspan(queue.count_alike(rest))) {
      const SubQueue& subqueue = queue.subqueue(rest.front());
      if (subqueue.gpus > view_.space().free_gpus()) break;
      if (has_room(subqueue)) return true;
    }
    return false;
  }
  /// Where the placement would put a job now, or null if there is no admitted place. Valid until the next call.
  const Allocation* place(JobId job, Allowed* allowed = nullptr) {
    const Shape& shape = view_.shape_of(job);
    if (view_.space().names_nodes()) return place_by_name(job, shape, allowed);
    if (!shape.sole_piece || shape.gpus() > view_.space().free_gpus()) return nullptr;
    unnamed_.front() = *shape.sole_piece;
    return allowed == nullptr || allowed->admits(unnamed_) ? &unnamed_ : nullptr;
  }
  /// Starts a waiting job there, and says whether it did. The limits are the caller's to ask.
  bool try_start(JobId job, Allowed* allowed = nullptr) {
    const Allocation* allocation = place(job, allowed);
    if (allocation != nullptr) actions_->start(job, *allocation);
    return allocation != nullptr;
  }
  /// The same anywhere, asking the preemption for room if there is none.
  bool try_start_or_preempt(JobId job) {
    return try_start(job) || (preempts() && note_stops(preemption_->make_room(*this, job)) && try_start(job));
  }
  /// The same for a job that may not pass the limits, asking the preemption to open them.
  bool try_start_through_limits(JobId job) {
    if (verdict(job) == LimitVerdict::allows) return try_start_or_preempt(job);
    return preempts() && note_stops(preemption_->make_way(*this, job)) && try_start(job);
  }
  /// Calls `pass()` until one ends in which no job was stopped, since stops free room and bring new waiting jobs.
  template <class Pass>
  void repeat_after_stops(Pass pass) {
    do {
      has_stopped_ = false;
      pass();
    } while (has_stopped_);
  }
  /// Starts jobs in order, and returns the first that cannot start, if any.
  Waiting start_in_order() {
    if (!is_plain_) return start_in_order_through_limits();
    const Queue& queue = view_.queue();
    while (!queue.empty()) {
      const Waiting& front = queue.front();
      if (queue.subqueue(front.subqueue).gpus > view_.space().free_gpus() || !try_start(front.job)) return front;
    }
    return {};
  }

 private:
  const Allocation* place_by_name(JobId job, const Shape& shape, Allowed* allowed);
  Waiting start_in_order_through_limits();
  bool note_stops(bool stopped) {
    if (stopped) order_.sort_queue(view_, *actions_);
    has_stopped_ = has_stopped_ || stopped;
    return stopped;
  }

  View view_;
  Order& order_;
  Placement& placement_;
  Preemption* preemption_;
  std::vector<const Limit*> limits_;
  bool spreads_jobs_;
  bool is_fill_;
  bool is_plain_;
  Actions* actions_ = nullptr;
  Allocation allocation_;
  Allocation unnamed_{Piece{}};  ///< Where nodes have no names, there is nothing for the placement to choose.
  bool has_stopped_ = false;
};

}  // namespace farm::policies
