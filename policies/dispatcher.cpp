#include "policies/dispatcher.hpp"

#include "policies/admission/walk.hpp"

namespace farm::policies {

Waiting Dispatcher::first() const {
  const Waiting front = view_.queue().front();
  if (!front || passage(front.job) == Passage::open) return front;
  Walk walk;
  walk.open(*this, unlimited, [](const Lane&) { return never; });
  return walk.next();
}

const Allocation* Dispatcher::place_by_name(JobId job, const Shape& shape, Allowed* allowed) {
  // In a fill each job is tried once, and asking first would only search the crowded nodes twice.
  if (view_.has_clock() && !view_.space().fits(shape) && !spreads_jobs_) return nullptr;
  Search search(view_, job, allowed, allocation_);
  return placement_.place(search) ? &allocation_ : nullptr;
}

Waiting Dispatcher::start_in_order_through_gates() {
  while (const Waiting next = first()) {
    if (!try_start_or_preempt(next.job)) return view_.waiting(next.job);
  }
  return {};
}

}  // namespace farm::policies
