#include "policies/admission/easy.hpp"

#include "policies/api/registry.hpp"

namespace farm::policies {

[[gnu::flatten]] void Easy::admit(Dispatcher& dispatcher) {
  const View& view = dispatcher.view();
  if (view.queue().least_gpus() > view.space().free_gpus() && !dispatcher.preempts()) return;
  if (const Waiting blocked = dispatcher.start_in_order()) backfill_around(dispatcher, blocked.job);
}

void Easy::backfill_around(Dispatcher& dispatcher, JobId blocked) {
  const View& view = dispatcher.view();
  const Queue& queue = view.queue();
  const ShapeId reserved = view.job(blocked).shape;
  // A pass leaves nothing that could start, so after one arrival and no other change only that job's sub-queue is worth
  // a look.
  const JobId newest = view.newest();
  const bool is_settled = settled_.changes == shadow_.changes() && settled_.blocked == blocked &&
                          view.now() < settled_.until && view.arrivals() == settled_.arrivals + 1 &&
                          view.is_waiting(newest) && dispatcher.limits().empty();
  const int new_subqueue = is_settled ? view.waiting(newest).subqueue : 0;
  if (!is_settled) settled_.until = never;

  // The reservation is worked out only if some other job has room.
  for (auto subqueues = is_settled ? std::span(&new_subqueue, 1) : queue.subqueues(); !subqueues.empty();
       subqueues = subqueues.subspan(queue.count_alike(subqueues))) {
    const SubQueue& subqueue = queue.subqueue(subqueues.front());
    if (subqueue.gpus > view.space().free_gpus()) break;
    if (subqueue.shape == reserved || !dispatcher.has_room(subqueue)) continue;
    scan_subqueues(dispatcher, subqueues, view.shapes()[reserved]);
    break;
  }
  settled_ = {blocked, view.arrivals(), shadow_.changes(), settled_.until};
}

[[gnu::noinline, gnu::flatten]] void Easy::scan_subqueues(Dispatcher& dispatcher, std::span<const int> subqueues,
                                                          const Shape& reserved) {
  const View& view = dispatcher.view();
  const Space& space = view.space();
  settled_.until = shadow_.reserve(reserved);
  const SimTime window = settled_.until - view.now();
  const Milli spare = shadow_.spare_gpus();
  const bool is_split = view.queue().splits_shapes();
  if (is_split) subqueues = hopeful_among(dispatcher, subqueues, window);
  scan_.open(dispatcher, subqueues, space.free_gpus(), [&](const SubQueue& subqueue) {
    if (subqueue.shortest > window && subqueue.gpus > spare) return QueueScan::closed;
    return !dispatcher.has_room(subqueue) ? QueueScan::closed : subqueue.gpus <= spare ? never : window;
  });
  while (const Waiting next = scan_.next()) {
    const bool ends_in_time = next.estimate <= window;
    if ((ends_in_time || view.queue().subqueue(next.subqueue).gpus <= shadow_.spare_gpus()) &&
        dispatcher.try_start(next.job, ends_in_time ? nullptr : &shadow_)) {
      scan_.pass_started();
    } else if (is_split && !ends_in_time && dispatcher.placement().leaves_no_trace()) {
      scan_.narrow_shape(window);
    } else {
      scan_.narrow(ends_in_time ? QueueScan::closed : window);
    }
  }
}

[[gnu::noinline]] std::span<const int> Easy::hopeful_among(Dispatcher& dispatcher, std::span<const int> subqueues,
                                                           SimTime window) {
  const Queue& queue = dispatcher.view().queue();
  hopeful_.clear();
  for (std::span<const int> alike; !subqueues.empty(); subqueues = subqueues.subspan(alike.size())) {
    const SubQueue& first = queue.subqueue(subqueues.front());
    if (first.gpus > dispatcher.view().space().free_gpus()) break;
    alike = subqueues.first(queue.count_alike(subqueues));
    if (!dispatcher.has_room(first)) continue;
    const bool asks_once = alike.size() > 1 && dispatcher.placement().leaves_no_trace();
    const bool may_run_past = first.gpus <= shadow_.spare_gpus() &&
                              (!asks_once || dispatcher.place(queue.at(first.head).job, &shadow_) != nullptr);
    for (const int id : alike) {
      if (may_run_past || queue.least_estimate(id) <= window) hopeful_.push_back(id);
    }
  }
  return hopeful_;
}

Part easy_admission() {
  return {"easy",
          "EASY backfilling: jobs may pass the first waiting job if they do not delay it\n"
          "The first job that does not fit gets a reservation, at the earliest time that the estimates of running jobs "
          "allow.",
          Maker<Admission>(
              [](const View& view, const Options&) { return std::make_unique<Easy>(view, QueueScan::By::order); })};
}

Part easy_sjbf_admission() {
  return {"easy-sjbf", "EASY backfilling that tries the shortest jobs first for the gaps",
          Maker<Admission>(
              [](const View& view, const Options&) { return std::make_unique<Easy>(view, QueueScan::By::estimate); })};
}

}  // namespace farm::policies
