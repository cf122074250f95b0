#pragma once

#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "policies/api/dispatcher.hpp"

namespace farm::python {

/// One run as code in Python sees it and acts on it.
class Session final : private Listener {
 public:
  /// Leads Python's objects to their session, and to null once that has gone, as they may outlive it.
  using Link = std::shared_ptr<Session*>;

  struct Event {
    enum class Kind : std::uint8_t { arrival, start, stop };
    Kind kind;
    JobId job;
    StopReason reason = {};
  };

  /// What a scan of the queue needs of a job, so that it need not look each up.
  struct Queued {
    JobId job;
    Milli gpus;
  };

  /// Made while the policy is. Without a placement it cannot act.
  Session(const View& view, std::unique_ptr<policies::Placement> placement, bool keeps_events);
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session() override { *link_ = nullptr; }

  /// Throws RunError if the session has gone.
  static Session& at(const Link& link);
  const Link& link() const { return link_; }
  const View& view() const { return view_; }
  /// What has happened since the caller last cleared this.
  std::vector<Event>& events() { return events_; }

  /// The first waiting job that arrived after the one with that turn, which becomes its own; or `no_job`.
  JobId next_waiting(int& turn) const;
  /// Calls `visit(queued)` on the first waiting jobs by arrival, until it returns true, and says whether it did.
  template <class Visit>
  bool find_waiting(std::size_t most, Visit visit) const {
    for (auto entry = waiting_.begin(); entry != waiting_.end() && most > 0; ++entry, --most) {
      if (view_.is_waiting(entry->second.job) && visit(entry->second)) return true;
    }
    return false;
  }
  /// The first of the run's limits that holds a waiting job, or null.
  const Limit* limit_on(JobId job) const;
  /// Whether the job waits, has room, and passes the limits.
  bool can_start(JobId job) const {
    return view_.is_waiting(job) && view_.space().fits(view_.shape_of(job)) && limit_on(job) == nullptr;
  }
  bool can_start(const Queued& queued) const {
    return queued.gpus <= view_.space().free_gpus() && can_start(queued.job);
  }
  /// Where a job could have that many GPUs: on its own nodes, and then on those with the most idle.
  std::optional<std::vector<NodeGpus>> nodes_for(JobId job, int gpus) const;

  /// Null ends the decision.
  void begin_decision(Actions* actions) { actions_ = actions; }
  /// Throws RunError outside a decision.
  Actions& actions() const;
  /// Starts a waiting job where the placement puts it, or on the first of the given nodes that have room, if it can.
  bool try_start(JobId job, const std::vector<NodeId>* nodes = nullptr);

 private:
  void on_arrival(JobId job) override;
  void on_start(const Running& running) override;
  void on_stop(const Running& running, StopReason reason) override;

  View view_;
  std::unique_ptr<policies::Placement> placement_;
  bool keeps_events_;
  bool is_fill_;
  Link link_ = std::make_shared<Session*>(this);
  std::vector<int> turns_;         ///< By job.
  std::map<int, Queued> waiting_;  ///< By turn. It has a job from just before that joins the queue.
  std::vector<Event> events_;
  Actions* actions_ = nullptr;
  Allocation allocation_;
};

/// A placement that ranks the nodes for each piece of a job, and takes the first with room.
class RankingPlacement : public policies::Placement {
 protected:
  /// The nodes that `search` could use for its next piece, best first; `wanted` of them may be taken.
  virtual std::vector<NodeId> rank(policies::Search& search, int wanted) = 0;

  static bool has_room(policies::Search& search, NodeId node);

 private:
  std::optional<Spot> choose(policies::Search& search) override;
  bool choose_whole_nodes(policies::Search& search, int count) override;
};

}  // namespace farm::python
