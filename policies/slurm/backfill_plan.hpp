#pragma once

#include <span>
#include <vector>

#include "policies/slurm/cons_tres.hpp"
#include "policies/slurm/openings.hpp"
#include "policies/slurm/slurm_timer.hpp"

namespace farm::policies {

/// The future as Slurm's backfill sees it: running jobs hold their resources until their time limits, and planned jobs
/// hold whole nodes. The running jobs are kept from one cycle to the next, and the planned ones are not.
class BackfillPlan {
 public:
  BackfillPlan(const View& view, NodeSelector& selector, const Options& options);

  /// Equal for partitions that are joined by shared nodes, and below their number. Regions are planned apart.
  int region_of(PartitionId partition) const { return regions_.by_partition[partition]; }

  void add_running(const Running& running, SimTime end);
  void remove_running(const Running& running);
  void withdraw(const Piece& piece) { openings_.hold(piece, never); }
  void restore(const Piece& piece) { openings_.release(piece, never); }

  /// Forgets the planned jobs and the advance reservations.
  void begin_cycle();
  /// No job that would start after this is planned.
  SimTime horizon() const { return horizon_; }
  /// Keeps a node for an advance reservation, whose number is `owner`.
  void set_aside(NodeId node, SimTime start, SimTime end, int owner) {
    openings_.set_aside({&node, 1}, start, end, owner);
  }
  /// When the first thing that is planned on a node begins, the advance reservation `owner` apart.
  SimTime clear_until(NodeId node, int owner) const { return openings_.clear_until(node, view_.now(), owner); }
  /// Plans a job at its earliest time on some nodes, not before `from`. Says whether that is within the horizon.
  bool reserve(PartitionId partition, std::span<const NodeRequest> requests, const NodeSet& usable, SimTime from,
               SimTime length, int owner);

  /// Notes a node that a job could have from now to `end`, and that is clear until `until`.
  void contest(NodeId node, SimTime end, SimTime until);
  void forget_contested() { contested_.clear(); }
  /// A job with these requests could be planned in the way on one of those nodes only if it is shorter than this.
  SimTime longest_rival(std::span<const NodeRequest> requests) const;

 private:
  struct Regions {
    Regions(const View& view, const NodeSelector& selector);

    std::vector<int> by_partition;
    std::vector<int> by_node;
  };
  struct Contested {
    NodeId node;
    Amounts free;  ///< At the last time that a rival could start.
    SimTime clear;
  };
  class Sweep;

  View view_;
  NodeSelector& selector_;
  SimTime window_;
  SlurmTimer resolution_;
  SimTime horizon_{};
  Regions regions_;
  Openings openings_;
  std::vector<SimTime> ends_;  ///< By slot.
  std::vector<Contested> contested_;

  // These serve the search that is under way.
  NodeSet usable_;
  Offers offers_;
  std::vector<SimTime> offered_until_;  ///< By node: when its next interval begins.
  std::vector<NodeId> best_;
};

}  // namespace farm::policies
