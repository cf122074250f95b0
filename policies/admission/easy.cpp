#include "policies/admission/easy.hpp"

#include "policies/registry.hpp"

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
  // A pass leaves nothing that could start, so after one arrival and no other change only that job's lane is worth a
  // look.
  const JobId newest = settled_.arrived;
  const bool is_settled = settled_.changes == shadow_.changes() && settled_.blocked == blocked &&
                          view.now() < settled_.until && view.arrived() == newest + 1 && view.is_waiting(newest) &&
                          dispatcher.gates().empty();
  const int new_lane = is_settled ? view.waiting(newest).lane : 0;
  if (!is_settled) settled_.until = never;

  // The reservation is worked out only if some other job has room.
  for (auto lanes = is_settled ? std::span(&new_lane, 1) : queue.lanes(); !lanes.empty(); lanes = lanes.subspan(1)) {
    const Lane& lane = queue.lane(lanes.front());
    if (lane.gpus > view.space().free_gpus()) break;
    if (lane.shape == reserved || !dispatcher.has_room(lane)) continue;
    walk_lanes(dispatcher, lanes, view.shapes()[reserved]);
    break;
  }
  settled_ = {blocked, view.arrived(), shadow_.changes(), settled_.until};
}

[[gnu::noinline, gnu::flatten]] void Easy::walk_lanes(Dispatcher& dispatcher, std::span<const int> lanes,
                                                      const Shape& reserved) {
  const View& view = dispatcher.view();
  const Space& space = view.space();
  settled_.until = shadow_.reserve(reserved);
  const SimTime window = settled_.until - view.now();
  const Milli spare = shadow_.spare_gpus();
  walk_.open(dispatcher, lanes, space.free_gpus(), [&](const Lane& lane) {
    if (lane.shortest > window && lane.gpus > spare) return Walk::closed;
    return !dispatcher.has_room(lane) ? Walk::closed : lane.gpus <= spare ? never : window;
  });
  while (const Waiting next = walk_.next()) {
    const bool ends_in_time = next.estimate <= window;
    if ((ends_in_time || view.queue().lane(next.lane).gpus <= shadow_.spare_gpus()) &&
        dispatcher.try_start(next.job, ends_in_time ? nullptr : &shadow_)) {
      walk_.pass_started();
    } else {
      walk_.narrow(ends_in_time ? Walk::closed : window);
    }
  }
}

Part easy_admission() {
  return {
      "easy", "Backfill around one reservation, for the first job that does not fit",
      Maker<Admission>([](const View& view, const Options&) { return std::make_unique<Easy>(view, Walk::By::order); })};
}

Part easy_sjbf_admission() {
  return {"easy-sjbf", "As easy, trying the shortest jobs first for the gaps",
          Maker<Admission>(
              [](const View& view, const Options&) { return std::make_unique<Easy>(view, Walk::By::estimate); })};
}

}  // namespace farm::policies
