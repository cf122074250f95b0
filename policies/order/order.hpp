#pragma once

#include <compare>

#include "policies/component.hpp"

namespace farm::policies {

/// How a job, waiting or running, stands in an order at this moment. The lower goes first.
struct Standing {
  double rank = 0;
  std::int64_t key = 0;

  auto operator<=>(const Standing&) const = default;  // NOLINT(modernize-use-nullptr)
};

/// Who is first? An order that puts jobs in groups gives their ranks to `View::rank_groups_by`.
class Order : public Component {
 public:
  bool needs_node_names() const override { return false; }
  /// The job's key and group. Asked when it joins the queue.
  virtual QueuePlace place_of(const View& view, JobId job) = 0;
  /// Asked by preemptions. An order with groups must put their ranks into it.
  virtual Standing standing_of(const View& view, JobId job) { return {.key = place_of(view, job).key}; }
  /// What a running job must stand behind to be stopped for this waiting one.
  virtual Standing claim_of(const View& view, JobId job) { return standing_of(view, job); }
  /// Ranks the others as if a waiting job had started (+1), or no longer so (-1). Says whether that can matter.
  virtual bool suppose_started(const View& /*view*/, JobId /*job*/, int /*sign*/) { return false; }
  /// True promises that the two calls below would do nothing, which spares them.
  virtual bool stands_still() const { return false; }
  /// Before each decision with jobs waiting: the time to change ranks, or to requeue jobs whose keys have moved.
  virtual void update(const View& /*view*/, Actions& /*actions*/) {}
  /// When the order will next change though no job comes or goes, which brings a decision. An order that drifts all the
  /// time answers with the present, which brings one only in each round of an `interval`.
  virtual SimTime next_change(const View& /*view*/) { return never; }
};

}  // namespace farm::policies
