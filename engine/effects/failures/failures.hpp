#pragma once

#include <optional>
#include <span>
#include <vector>

#include "engine/effects/failures/down_devices.hpp"
#include "engine/effects/failures/fault_sources.hpp"
#include "engine/kernel/effect.hpp"

namespace farm {

/// Takes nodes and devices down for faults and downtime, and brings them back.
///
/// Every job on one goes back to the queue whole, and pays a restart. After a fault a training job resumes from its
/// last checkpoint. Inference jobs keep no state, and downtime is announced, so those lose no work.
class Failures final : public Effect {
 public:
  static constexpr Quantity faults{"faults",
                                   "faults",
                                   Better::neither,
                                   "Faults of nodes and devices in the window, downtime apart",
                                   {.topic = Topic::failures}};
  static constexpr Quantity restarts{"restarts",
                                     "stops",
                                     Better::lower,
                                     "Times that a fault or downtime stopped a measured job",
                                     {.topic = Topic::failures}};
  static constexpr Quantity lost_work{"lost_gpu_hours",
                                      "GPU-hours",
                                      Better::lower,
                                      "Work that measured jobs had to do again after faults",
                                      {.topic = Topic::failures, .words = "GPU time lost to faults"}};
  static constexpr Quantity devices_down{"devices_down",
                                         "share",
                                         Better::neither,
                                         "Mean share of all devices that faults and downtime keep down",
                                         {.topic = Topic::failures, .words = "share of devices down"}};

  Failures(const RunState& state, const FailureSettings& settings);

  bool is_in_downtime(NodeId node) const { return downtimes_[node] > 0; }
  /// How often a downtime has begun or ended.
  std::int64_t downtime_changes() const { return downtime_changes_; }

 private:
  /// A timer's tag holds one of these, and the number of what it is about.
  enum class Event : std::uint8_t { random_fault, repair, outage_begins, outage_ends };
  static constexpr int event_count = 4;

  void start(World& world) override;
  void on_timer(World& world, std::int64_t tag) override;
  void on_window_open(const RunState& /*state*/, SimTime /*end*/) override { is_measuring_ = true; }
  void on_window_close(const RunState& /*state*/) override { is_measuring_ = false; }
  void on_advance(const RunState& state, SimTime until) override;
  void report(const RunState& state, RunOutput& output) override;

  void schedule(World& world, SimTime time, Event event, std::int64_t subject = 0);
  void fail(World& world, const Fault& fault);
  void begin_outage(World& world, std::int64_t place);
  void count_downtime(const PlacedOutage& outage, int change);
  void take_down(World& world, std::span<const NodeId> nodes, int device, bool is_announced);
  void interrupt(World& world, JobId job, bool is_announced);
  std::string_view stall_cause() const override;

  const RunState& state_;
  const FailureSettings& settings_;
  DownDevices down_;
  std::vector<PlacedOutage> outages_;
  std::optional<RandomFaults> random_;
  std::vector<int> downtimes_;  ///< By node: those that are under way.
  std::int64_t downtime_changes_ = 0;

  bool is_measuring_ = false;
  double faults_ = 0;
  double restarts_ = 0;
  double lost_ = 0;       ///< GPU-seconds.
  double down_time_ = 0;  ///< Device-seconds.
  SimTime window_{};
};

}  // namespace farm
