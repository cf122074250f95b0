#include "policies/admission/headroom.hpp"

#include <algorithm>
#include <optional>
#include <vector>

#include "policies/admission/easy.hpp"
#include "policies/api/dispatcher.hpp"
#include "policies/api/registry.hpp"
#include "policies/order/aged_size.hpp"

namespace farm::policies {
namespace {

/// EASY backfilling with two changes, both of which end for a job once it is due.
///
/// Only a light job gets the reservation, since draining nodes for a heavier one keeps many lighter ones waiting. And
/// with `keep`, heavy jobs leave a part of the cluster to the others, so that a burst of those finds some GPUs free.
class Headroom final : public Easy, private Listener {
 public:
  Headroom(const View& view, const Options& options)
      : Easy(view, QueueScan::By::order),
        view_(view),
        sizes_(view, options),
        most_kept_(options.number("keep")),
        ranks_groups_(view.setup().group_ranks.by_group != nullptr) {
    for (ShapeId shape = 0; shape < std::ssize(view.shapes()); ++shape) {
      bounds_.push_back({sizes_.longest_within(light_weight, shape), sizes_.longest_within(heavy_weight, shape)});
    }
    for (DeviceClass devices = 0; devices < most_device_classes; ++devices) {
      use_[devices].capacity = view.cluster().capacity(devices);
    }
    if (most_kept_ > 0) view.listen(*this);
  }

 private:
  static constexpr SimTime light_weight = std::chrono::hours{100};
  static constexpr SimTime heavy_weight = std::chrono::hours{300};

  /// The longest estimates at which a shape is light, and at which it is not yet heavy.
  struct Bounds {
    SimTime light;
    SimTime medium;
  };

  /// Of one class of devices.
  struct DeviceUse {
    Milli capacity = 0;
    Milli held_by_heavy = 0;
    double work = 0;        ///< Estimated, of the jobs so far.
    double small_work = 0;  ///< Of those that are not heavy, and would fit into the most that is kept.
  };

  [[gnu::flatten]] void admit(Dispatcher& dispatcher) override {
    if (dispatcher.preempts()) preempt_in_order(dispatcher, scan_, [&](const Waiting& job) { return is_due(job); });
    if (view_.queue().least_gpus() > view_.space().free_gpus()) return;
    // Most jobs find the queue empty, and then there is nothing to scan or reserve.
    if (view_.queue().size() > 1) {
      if (!try_as_easy(dispatcher) && dispatcher.some_subqueue_has_room()) backfill(dispatcher);
      return;
    }
    const Waiting only = view_.queue().front();
    if (dispatcher.verdict(only.job) != LimitVerdict::allows) return;
    if (is_held(only)) return wake_when_due(dispatcher, only);
    dispatcher.try_start(only.job);
  }

  /// Mostly nothing holds a job, and the first without room may have the reservation. The pass is then EASY's, which
  /// need not look for that job in every sub-queue. Says whether that was so; if not, `backfill` goes on from here.
  ///
  /// Only in a flat pool: EASY makes fewer vain tries, which would change the later draws of a random placement.
  bool try_as_easy(Dispatcher& dispatcher) {
    if (view_.space().names_nodes() || most_kept_ > 0 || ranks_groups_ || !dispatcher.limits().empty()) return false;
    const Queue& queue = view_.queue();
    while (queue.least_gpus() <= view_.space().free_gpus()) {
      const Waiting& first = queue.front();
      if (dispatcher.has_room(queue.subqueue(first.subqueue))) {
        if (!dispatcher.try_start(first.job)) return false;
      } else {
        if (!may_have_reservation(first)) return false;
        backfill_around(dispatcher, first.job);
        break;
      }
    }
    return true;
  }

  /// Until the reservation is made, a sub-queue that loses its room stays in the scan: its next job may be reserved.
  [[gnu::noinline, gnu::flatten]] void backfill(Dispatcher& dispatcher) {
    open_scan(dispatcher);
    SimTime window = QueueScan::closed;  // Worked out only for a job that has room, and comes after the reserved one.
    while (const Waiting next = scan_.next()) {
      const SubQueue& subqueue = view_.queue().subqueue(next.subqueue);
      if (!dispatcher.has_room(subqueue)) {
        if (view_.queue().least_gpus() > view_.space().free_gpus()) return;
        offer_reservation(next);
        scan_.close_subqueue();
        continue;
      }
      if (is_held(next) && !dispatcher.preempts()) {
        wake_when_due(dispatcher, next);
        scan_.narrow(bounds_[subqueue.shape].medium);
        continue;
      }
      if (window == QueueScan::closed && reserved_ && view_.queue().precedes(reserved_, next)) {
        window = shadow().reserve(view_.shape_of(reserved_.job)) - view_.now();
      }
      if (window == QueueScan::closed || next.estimate <= window) {
        dispatcher.try_start(next.job) && window != QueueScan::closed ? scan_.pass_started() : scan_.pass();
      } else if (subqueue.gpus <= shadow().spare_gpus() && dispatcher.try_start(next.job, &shadow())) {
        scan_.pass_started();
      } else {
        scan_.narrow(window);
      }
    }
  }

  /// Starts a scan of the sub-queues that have room. The first job of each other one may get the reservation.
  void open_scan(const Dispatcher& dispatcher) {
    reserved_ = {};
    scan_.open(dispatcher, unlimited, [&](const SubQueue& subqueue) {
      if (dispatcher.has_room(subqueue)) return never;
      const Waiting& head = view_.queue().at(subqueue.head);
      if (dispatcher.verdict(head.job) == LimitVerdict::allows) offer_reservation(head);
      return QueueScan::closed;
    });
  }

  void offer_reservation(const Waiting& job) {
    if (reserved_ && view_.queue().precedes(reserved_, job)) return;
    if (may_have_reservation(job)) reserved_ = job;
  }
  bool may_have_reservation(const Waiting& job) const { return job.estimate <= bounds_of(job).light || is_due(job); }

  const Bounds& bounds_of(const Waiting& job) const { return bounds_[view_.queue().subqueue(job.subqueue).shape]; }
  SimTime due_time(const Waiting& job) const { return sizes_.due(job.job, sizes_.allowance(job.job, job.estimate)); }
  bool is_due(const Waiting& job) const { return view_.now() >= due_time(job); }

  /// No job need come or go when the headroom ceases to hold one.
  [[gnu::noinline]] void wake_when_due(const Dispatcher& dispatcher, const Waiting& job) {
    const SimTime due = due_time(job);
    if (next_wake_ <= view_.now() || due < next_wake_) dispatcher.actions().wake_at(next_wake_ = due);
  }

  DeviceClass class_of(ShapeId shape) const { return view_.shapes()[shape].device_class; }

  /// The part kept is less than the part of the work that could use it, so the other jobs can still keep up with
  /// theirs. A batch has no later arrivals to keep anything for, and estimates that are all alike tell no long job
  /// from a short one.
  bool is_held(const Waiting& job) const {
    if (!arrivals_differ_ || !estimates_differ_ || job.estimate <= bounds_of(job).medium) return false;
    const SubQueue& subqueue = view_.queue().subqueue(job.subqueue);
    const DeviceUse& use = use_[class_of(subqueue.shape)];
    const double kept = std::min(most_kept_, 0.6 * use.small_work / use.work);
    const auto others = static_cast<double>(use.capacity - subqueue.gpus);
    return static_cast<double>(use.held_by_heavy) > (1 - kept) * others && !is_due(job);
  }

  WaitReason why_waiting(Dispatcher& dispatcher, JobId job) override {
    if (is_held(view_.waiting(job)) && !dispatcher.preempts()) return {"headroom"};
    open_scan(dispatcher);
    return {"reservation", reserved_.job};
  }

  void on_arrival(JobId id) override {
    const Job& job = view_.job(id);
    const auto gpus = static_cast<double>(view_.shapes()[job.shape].gpus());
    const double work = static_cast<double>(job.estimate.count()) * gpus;
    DeviceUse& use = use_[class_of(job.shape)];
    use.work += work;
    if (job.estimate <= bounds_[job.shape].medium && gpus <= most_kept_ * static_cast<double>(use.capacity)) {
      use.small_work += work;
    }
    if (!first_) first_ = job;
    arrivals_differ_ |= !is_fill(view_) && job.arrival != first_->arrival;
    estimates_differ_ |= job.estimate != first_->estimate;
  }
  void on_start(const Running& running) override { count(running, +1); }
  void on_stop(const Running& running, StopReason /*reason*/) override { count(running, -1); }
  void count(const Running& running, int sign) {
    if (running.expected_end - running.start <= bounds_[running.shape].medium) return;
    use_[class_of(running.shape)].held_by_heavy += sign * running.gpus;
  }

  View view_;
  AgedSize sizes_;
  double most_kept_;
  bool ranks_groups_;           ///< If so, a start may reorder the queue.
  std::vector<Bounds> bounds_;  ///< By shape.
  QueueScan scan_;
  Waiting reserved_;
  SimTime next_wake_ = -never;

  ByDeviceClass<DeviceUse> use_;
  std::optional<Job> first_;
  bool arrivals_differ_ = false;
  bool estimates_differ_ = false;
};

}  // namespace

std::vector<Option> headroom_options() {
  return {AgedSize::patience_option(),
          {"keep", 0.0,
           "The share of the GPUs that is kept for small jobs. Jobs whose estimate × GPUs^0.75 is over 300 h leave it "
           "free until they are due. It has no effect in a batch, with a preemption, or if all estimates are alike",
           0, 1}};
}

Part headroom_admission() {
  return {"headroom",
          "gpu-aware's backfilling: only a small or overdue job gets a reservation\n"
          "Jobs start in order, and one that does not fit is passed over. The first such job that is due, or weighs at "
          "most 100 h, gets a reservation as in easy. Weights and due times are those of aged-size.",
          maker<Admission, Headroom>(), headroom_options()};
}

}  // namespace farm::policies
