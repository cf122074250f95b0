#pragma once

#include <algorithm>
#include <functional>
#include <queue>
#include <utility>
#include <vector>

#include "policies/slurm/pending_jobs.hpp"
#include "policies/slurm/preemptor.hpp"

namespace farm::policies {

/// What Slurm's two loops share: the pending jobs, the advance reservations, and the way to start a job.
class Controller {
 public:
  struct AdvanceReservation {
    const ReservationRule* rule;
    NodeSet nodes;
  };

  /// The dispatcher and selector must outlive it.
  Controller(Dispatcher& dispatcher, NodeSelector& selector, const Options& options);

  const View& view() const { return dispatcher_.view(); }
  NodeSelector& selector() const { return selector_; }
  PendingJobs& pending() { return pending_; }
  const Preemptor& preemptor() const { return preemptor_; }
  std::span<const AdvanceReservation> reservations() const { return reservations_; }

  /// Adds the requeued jobs whose hold is over to the pending ones, and says whether there were any.
  bool release_requeued();
  /// Whether a job that is being stopped is one that this will add again in time.
  bool has_requeued(JobId job) const { return !requeued_.empty() && requeued_.back() == std::pair(view().now(), job); }
  /// Those of its partition, QOS and project, which treat the jobs of a series alike.
  bool passes_account_limits(const Pending& job) const {
    return limits_ == nullptr || limits_->allows(job.job, job.place);
  }
  bool passes_other_limits(const Pending& job) const {
    return std::ranges::all_of(other_limits_,
                               [&](const Limit* limit) { return limit->check(job.job) == LimitVerdict::allows; });
  }
  bool has_too_many_jobs(const Pending& job) const {
    return limits_ != nullptr && limits_->has_too_many_jobs(job.job, job.place);
  }
  /// Whether it is so new or so low in priority that it may neither reserve nodes nor block its partition.
  bool may_not_reserve(const Pending& job) const {
    return view().now() - job.eligible < least_age_ ||
           (least_priority_ > 0 && pending_.priority_of(job) < least_priority_);
  }
  /// The reservation that a job must run in, or null. Once that is over for good, its jobs run as any others.
  const AdvanceReservation* reservation_of(const Pending& job) const {
    if (job.reservation == HeldJobs::no_reservation) return nullptr;
    const AdvanceReservation& reservation = reservations_[job.reservation];
    return reservation.rule->next_start(view().now()) == never ? nullptr : &reservation;
  }
  /// Those of `nodes` on which advance reservations let a job start now. Valid until the next call.
  const NodeSet& unreserved(const Pending& job, const NodeSet& nodes) {
    // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): callers pass sets that outlive the answer.
    return reservations_.empty() ? nodes : without_reserved(job, nodes);
  }

  /// The first of a job's requests that has room on those of `usable` for which `admits(node)` holds, or null.
  template <class Admits>
  const NodeRequest* find_room(const Pending& job, const NodeSet& usable, Admits admits) const {
    for (const NodeRequest& request : job.requests) {
      if (selector_.has_room(request, usable, admits)) return &request;
    }
    return nullptr;
  }
  /// Starts a job on such nodes, if need be by preemption, and says whether it did.
  template <class Admits>
  bool try_start(const Pending& job, const NodeSet& usable, Admits admits);

 private:
  /// Lets another placement choose among some nodes.
  template <class Admits>
  class OnNodes;

  const NodeSet& without_reserved(const Pending& job, const NodeSet& nodes);
  bool preempt(const Pending& job, const std::function<bool()>& has_room);

  Dispatcher& dispatcher_;
  NodeSelector& selector_;
  bool places_itself_;  ///< The policy's placement is the selector's choice.
  const AccountLimits* limits_;
  std::vector<const Limit*> other_limits_;
  SimTime least_age_;
  double least_priority_;
  SimTime requeue_hold_;
  Preemptor preemptor_;
  PendingJobs pending_;
  std::vector<AdvanceReservation> reservations_;
  std::queue<std::pair<SimTime, JobId>> requeued_;
  NodeSet unreserved_;
  Allocation allocation_;
};

template <class Admits>
class Controller::OnNodes final : public Allowed {
 public:
  explicit OnNodes(Admits admits) : admits_(admits) {}

 private:
  bool admits(const Allocation& allocation) override {
    for (const Piece& piece : allocation) {
      for (NodeId node = piece.node; node < piece.node + piece.nodes; ++node) {
        if (!admits_(node)) return false;
      }
    }
    return true;
  }

  Admits admits_;
};

template <class Admits>
bool Controller::try_start(const Pending& job, const NodeSet& usable, Admits admits) {
  const NodeRequest* request =
      view().space().fits(view().shapes()[job.shape]) ? find_room(job, usable, admits) : nullptr;
  if (request == nullptr && preemptor_.could_preempt(job) &&
      preempt(job, [&] { return find_room(job, usable, admits) != nullptr; })) {
    request = find_room(job, usable, admits);
  }
  if (!places_itself_) {
    const NodeSet& partition = selector_.nodes_of(job.partition);
    OnNodes allowed([&](NodeId node) { return partition.contains(node) && usable.contains(node) && admits(node); });
    // A placement may take all empty nodes of a type to be alike, and so miss those that are admitted.
    if ((request != nullptr || dispatcher_.placement().spreads_jobs()) && dispatcher_.try_start(job.job, &allowed))
      return true;
  }
  if (request == nullptr) return false;
  {
    Search search(view(), dispatcher_.actions(), job.job, view().shapes()[job.shape], nullptr, allocation_);
    selector_.select(*request, usable, admits, search);
  }
  dispatcher_.actions().start(job.job, allocation_);
  return true;
}

}  // namespace farm::policies
