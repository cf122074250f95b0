#pragma once

#include "policies/admission/queue_scan.hpp"
#include "policies/admission/shadow.hpp"
#include "policies/api/dispatcher.hpp"

namespace farm::policies {

/// EASY backfilling (Lifka, 1995): the first job that does not fit gets a reservation. Another may start if it will end
/// by then, or in a place that still lets the first be placed then.
class Easy : public Admission {
 public:
  /// `backfill_by` is the order in which the other jobs are tried.
  Easy(const View& view, QueueScan::By backfill_by) : shadow_(view), scan_(backfill_by) {}

  void admit(Dispatcher& dispatcher) override;
  bool needs_room() const override { return true; }
  WaitReason why_waiting(Dispatcher& dispatcher, JobId /*job*/) override {
    return {"reservation", dispatcher.first().job};
  }

 protected:
  /// Starts the jobs that do not delay one that does not fit now.
  void backfill_around(Dispatcher& dispatcher, JobId blocked);
  Shadow& shadow() { return shadow_; }

 private:
  /// The run as the last pass left it.
  struct Settled {
    JobId blocked = no_job;
    int arrivals = 0;
    std::int64_t changes = 0;
    SimTime until{};  ///< When its reservation falls due.
  };

  /// Backfills from these sub-queues around a reservation for `reserved`. The first of them has room now.
  void scan_subqueues(Dispatcher& dispatcher, std::span<const int> subqueues, const Shape& reserved);
  /// Leaves out those of which no job could start. It asks about each shape once, however many sub-queues that has.
  std::span<const int> hopeful_among(Dispatcher& dispatcher, std::span<const int> subqueues, SimTime window);

  Shadow shadow_;
  QueueScan scan_;
  Settled settled_;
  std::vector<int> hopeful_;
};

}  // namespace farm::policies
