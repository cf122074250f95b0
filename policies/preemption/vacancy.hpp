#pragma once

#include <span>
#include <vector>

#include "policies/api/search.hpp"

namespace farm::policies {

/// Whether a shape would have room if some running jobs left.
///
/// A job on part of one node leaves the space, on trial, only once that node could have enough GPUs for a piece of the
/// shape. Until then it is merely counted, so the many small jobs that a search for whole nodes passes cost little.
class Vacancy {
 public:
  struct Leaver {
    JobId job;
    bool holds_its_space = false;  ///< It is merely counted, or has been spared.
    bool is_spared = false;
    int previous = none;  ///< The one that was counted on its node before it.
  };

  /// The node of a job that may be merely counted, or else `no_node`.
  static NodeId countable_on(const Running& running) {
    const Piece& piece = running.allocation.front();
    // A job without GPUs never is, since it may share its node with one that has them all.
    return running.allocation.size() == 1 && !piece.whole && running.gpus > 0 ? piece.node : no_node;
  }

  explicit Vacancy(const View& view) : view_(view), counted_(view.cluster().node_count()) {}

  /// Starts again, with no job gone. All calls until the next must be given one trial.
  void open(const Shape& shape);
  /// `node` is the job's by `countable_on`.
  void vacate(JobId job, NodeId node, Milli gpus, Trial& trial);
  /// Once a job has left.
  bool has_room() const { return has_room_; }
  /// In the order in which they left.
  std::span<const Leaver> leavers() const { return leavers_; }
  /// Once there is room, and no more are to leave: brings one back if that leaves room, and says whether it did.
  bool try_to_spare(std::size_t leaver, Trial& trial);

 private:
  static constexpr int none = -1;

  /// The leavers that are merely counted on one node.
  struct Counted {
    Milli gpus = 0;
    int last = none;
  };

  Milli gpus_within_reach(NodeId node) const { return view_.space().node(node).gpus + counted_[node].gpus; }
  void release_counted(NodeId node, Trial& trial);

  View view_;
  const Shape* shape_ = nullptr;
  Milli least_piece_ = 0;
  bool has_room_ = false;
  std::vector<Leaver> leavers_;
  std::vector<Counted> counted_;       ///< By node.
  std::vector<NodeId> counted_nodes_;  ///< Those that may have any.
};

}  // namespace farm::policies
