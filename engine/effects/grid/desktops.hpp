#pragma once

#include <optional>
#include <unordered_map>
#include <vector>

#include "engine/effects/grid/grid_meter.hpp"
#include "engine/effects/grid/host_kinds.hpp"
#include "engine/kernel/effect.hpp"
#include "engine/model/indexed_heap.hpp"

namespace farm::grid {

/// What no scheduler could measure. Only an oracle asks for it.
class Foresight {
 public:
  virtual ~Foresight() = default;
  /// How much longer an offered host will be usable, up to `most`.
  virtual SimTime gap_left(NodeId node, SimTime most) const = 0;
};

/// The owners of a desktop grid. A host is withdrawn from the space, but for the usable part of each gap in its owner's
/// work. A task saves after each piece, so a run's cost follows the owners' changes and not the pieces.
class Desktops final : public Effect, public Foresight {
 public:
  Desktops(const RunState& state, const Settings& settings);

  // What a scheduler can measure.
  const Settings& settings() const { return settings_; }
  double benchmark_score(NodeId node) const { return hosts_[node].kind->benchmark_score; }
  double speed_of(NodeId node, const Job& job) const { return hosts_[node].kind->speeds[job.job_class]; }
  SimTime idle_age(NodeId node) const { return state_.now - hosts_[node].gap_start; }
  /// The mean length in seconds of the host's latest gaps, each a quarter lighter than the next; 0 before the first.
  double recent_gap(NodeId node) const { return hosts_[node].recent_gap; }
  const Forecast* forecast(NodeId node) const { return hosts_[node].kind->forecast; }
  /// A policy that uses scores or speeds calls this while it is made. Each host then spends its first idle time on
  /// them.
  void ask_for_benchmarks() const { benchmarks_ = true; }

  void start(World& world) override;
  void on_timer(World& world, std::int64_t tag) override;
  void settle(World& world) override;
  double speed(const Running& running) const override;
  std::optional<Checkpoints> checkpoints(const Running& running) const override;

  void on_start(const Running& running) override;
  void on_stop(const Running& running, StopReason reason) override;
  void on_work_lost(const Running& running, Work work) override;
  void report(const RunState& state, RunOutput& output) override;

 private:
  enum class Stage : std::uint8_t { owned, noticing, offered };

  struct Host {
    Owner owner;
    const HostKind* kind;
    SimTime gap_start{};
    SimTime offer_at{};  ///< While noticing: when the wait, the check and any benchmark are over.
    SimTime benchmark_left{};
    SimTime counted_to{};              ///< The task's time on the host is in the totals up to here.
    SimTime fetched_at{};              ///< The task works from here on.
    SimTime* database_left = nullptr;  ///< Of the task's piece, in a search.
    double recent_gap = 0;
    double task_speed = 1;
    JobId job = no_job;
    Stage stage = Stage::owned;
    bool is_fetching = false;
  };

  SimTime gap_left(NodeId node, SimTime most) const override;

  void plan_next_step(NodeId node);
  void step_host(World& world, NodeId node);
  void change_owner(World& world, NodeId node);
  void begin_gap(Host& host, SimTime since);
  void end_gap(World& world, NodeId node, SimTime piece_in_flight);
  void count_monitoring(Host& host);
  void count_frames(Host& host);
  void count_return(const Host& host, SimTime delay);
  SimTime piece_left(const Host& host) const;
  SimTime& database_left(NodeId node, JobId job);

  const Activity* drawing(const Host& host) const;
  SimTime piece_time(const Host& host) const;
  Work piece_work(const Host& host) const;
  void measure();
  std::string_view stall_cause() const override;

  const RunState& state_;
  const Settings& settings_;
  const Sharing& sharing_;
  std::vector<std::vector<HostKind>> kinds_;
  std::vector<Host> hosts_;
  IndexedHeap next_steps_;  ///< By host. The engine has one timer for the earliest, which is quicker than one each.
  std::vector<NodeId> began_fetching_;                       ///< In this decision.
  std::unordered_map<std::int64_t, SimTime> database_left_;  ///< To fetch, by host and piece; never iterated.
  mutable bool benchmarks_ = false;

  Totals totals_;
  SimTime started_{};
  JobId tasks_left_ = 0;
  bool is_measured_ = false;
};

}  // namespace farm::grid
