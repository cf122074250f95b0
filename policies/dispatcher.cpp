#include "policies/api/dispatcher.hpp"

#include "policies/admission/queue_scan.hpp"

namespace farm::policies {

WaitReason Admission::why_waiting(Dispatcher& dispatcher, JobId /*job*/) { return {"behind", dispatcher.first().job}; }

Waiting Dispatcher::first() const {
  const Waiting front = view_.queue().front();
  if (!front || verdict(front.job) == LimitVerdict::allows) return front;
  QueueScan scan;
  scan.open(*this, unlimited, [](const SubQueue&) { return never; });
  return scan.next();
}

const Allocation* Dispatcher::place_by_name(JobId job, const Shape& shape, Allowed* allowed) {
  // In a fill each job is tried once, and asking first would only search the crowded nodes twice.
  if (!is_fill_ && !view_.space().fits(shape) && !spreads_jobs_) return nullptr;
  Search search(view_, *actions_, job, shape, allowed, allocation_);
  return placement_.place(search) ? &allocation_ : nullptr;
}

Waiting Dispatcher::start_in_order_through_limits() {
  while (const Waiting next = first()) {
    if (!try_start_or_preempt(next.job)) return view_.waiting(next.job);
  }
  return {};
}

}  // namespace farm::policies
