#include "policies/slurm/controller.hpp"

namespace farm::policies {

Controller::Controller(Dispatcher& dispatcher, NodeSelector& selector, const Options& options)
    : dispatcher_(dispatcher),
      selector_(selector),
      places_itself_(dynamic_cast<ConsTres*>(&dispatcher.placement()) != nullptr),
      limits_(view().find<AccountLimits>()),
      least_age_(options.duration("bf_min_age_reserve")),
      least_priority_(static_cast<double>(options.count("bf_min_prio_reserve"))),
      requeue_hold_(options.duration("cred_expire") + std::chrono::seconds{1}),
      preemptor_(view(), options, selector.partitions()),
      pending_(view(), dispatcher.order(), selector, preemptor_),
      unreserved_(view().cluster().node_count()) {
  for (const Limit* limit : dispatcher.limits()) {
    if (limits_ == nullptr || limit != limits_->start_limit()) other_limits_.push_back(limit);
  }
  if (is_fill(view())) return;
  const std::vector<NodeId> by_written_number = view().cluster().in_written_order();
  for (const ReservationRule& rule : view().find<TenantRules>()->reservations) {
    reservations_.push_back({&rule, NodeSet(view().cluster().node_count())});
    for (const NodeId node : rule.nodes) reservations_.back().nodes.set(by_written_number[node], true);
  }
}

const NodeSet& Controller::without_reserved(const Pending& job, const NodeSet& nodes) {
  const SimTime now = view().now();
  unreserved_ = nodes;
  if (const AdvanceReservation* own = reservation_of(job)) {
    own->rule->next_start(now) <= now ? unreserved_.keep_only(own->nodes) : unreserved_.remove(nodes);
    return unreserved_;
  }
  for (const AdvanceReservation& reservation : reservations_) {
    if (reservation.rule->next_start(now) < now + job.length) unreserved_.remove(reservation.nodes);
  }
  return unreserved_;
}

// A requeued job loses its work, and pays no other cost.
bool Controller::preempt(const Pending& job, const std::function<bool()>& has_room) {
  const std::span<const JobId> victims =
      preemptor_.victims_for(job, selector_.nodes_of(job.partition), dispatcher_.actions(), has_room);
  for (const JobId victim : victims) {
    requeued_.emplace(view().now(), victim);
    dispatcher_.actions().stop(victim, {.loses_unsaved = true});
  }
  if (!victims.empty()) dispatcher_.actions().wake_at(view().now() + requeue_hold_);
  return !victims.empty();
}

bool Controller::release_requeued() {
  const std::size_t held = requeued_.size();
  for (; !requeued_.empty() && requeued_.front().first + requeue_hold_ <= view().now(); requeued_.pop()) {
    const auto [stopped, job] = requeued_.front();
    if (view().is_waiting(job)) pending_.add(job, stopped, stopped + requeue_hold_);
  }
  return requeued_.size() < held;
}

}  // namespace farm::policies
