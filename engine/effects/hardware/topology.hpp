#pragma once

#include <algorithm>
#include <vector>

#include "engine/effects/hardware/hardware_settings.hpp"
#include "engine/kernel/effect.hpp"

namespace farm {

/// How far a job reaches: the smallest part of the cluster that holds all of it.
enum class Reach : std::uint8_t { node, rack, group, cluster };

/// The cluster cut into runs of consecutive nodes, such as its racks.
class Domains {
 public:
  /// The first node of each, rising from 0, and then the number of nodes.
  explicit Domains(std::vector<NodeId> bounds);
  /// Runs of these sizes, the last of which repeats; without sizes, one run.
  static Domains of_sizes(const std::vector<int>& sizes, int total);

  int count() const { return static_cast<int>(bounds_.size()) - 1; }
  int of(NodeId node) const {
    return static_cast<int>(std::upper_bound(bounds_.begin(), bounds_.end(), node) - bounds_.begin()) - 1;
  }
  NodeId first(int domain) const { return bounds_[domain]; }
  NodeId end(int domain) const { return bounds_[domain + 1]; }
  /// The most nodes in any.
  int largest() const { return largest_; }

 private:
  std::vector<NodeId> bounds_;
  int largest_ = 0;
};

/// By the nodes' written numbers.
Domains written_racks(const TopologySettings& settings, NodeId nodes);
Domains written_switch_groups(const TopologySettings& settings, NodeId nodes);

/// Racks and switch groups. A job's run time is that of its closest possible placement, and is multiplied by one
/// slowdown for each step that it reaches further.
class Topology final : public Effect {
 public:
  static constexpr Quantity spread{
      "gangs_spread", "share", Better::lower,
      "Of the starts of measured jobs on several nodes, the share that reached further than the job's size needs"};

  Topology(const RunState& state, const TopologySettings& settings);

  const Domains& racks() const { return racks_; }
  const Domains& groups() const { return groups_; }
  Reach reach_of(const Allocation& allocation) const;
  /// The least that so many GPUs or workers need, on nodes such as those of the allocation.
  Reach least_reach(const Request& request, const Allocation& allocation) const;
  /// How many times as long the job would run there.
  double slowdown_of(JobId job, const Shape& shape, const Allocation& allocation) const;

 private:
  void on_start(const Running& running) override;
  double speed(const Running& running) const override;
  void report(const RunState& state, RunOutput& output) override;

  const RunState& state_;
  const TopologySettings& settings_;
  Domains racks_;
  Domains groups_;
  double gang_starts_ = 0;
  double spread_starts_ = 0;
};

}  // namespace farm
