#include "policies/preemption/vacancy.hpp"

#include <algorithm>
#include <utility>

namespace farm::policies {

void Vacancy::open(const Shape& shape) {
  shape_ = &shape;
  least_piece_ = unlimited;
  for (const Layout& layout : shape.layouts) {
    for (const Pieces* pieces : {&layout.whole, &layout.rest}) {
      if (pieces->count > 0) least_piece_ = std::min(least_piece_, pieces->demand.gpus());
    }
  }
  for (const NodeId node : counted_nodes_) counted_[node] = {};
  counted_nodes_.clear();
  leavers_.clear();
}

void Vacancy::vacate(JobId job, NodeId node, Milli gpus, Trial& trial) {
  if (node != no_node && gpus_within_reach(node) + gpus < least_piece_) {
    if (leavers_.empty()) has_room_ = view_.space().fits(*shape_);
    Counted& counted = counted_[counted_nodes_.emplace_back(node)];
    counted.gpus += gpus;
    const int previous = std::exchange(counted.last, static_cast<int>(leavers_.size()));
    return leavers_.push_back({.job = job, .holds_its_space = true, .previous = previous});
  }
  leavers_.push_back({job});
  for (const Piece& piece : view_.running(job).allocation) {
    trial.give(piece);
    if (counted_[piece.node].last != none && gpus_within_reach(piece.node) >= least_piece_) {
      release_counted(piece.node, trial);
    }
  }
  has_room_ = view_.space().fits(*shape_);
}

void Vacancy::release_counted(NodeId node, Trial& trial) {
  for (int leaver = std::exchange(counted_[node], {}).last; leaver != none; leaver = leavers_[leaver].previous) {
    leavers_[leaver].holds_its_space = false;
    trial.give(view_.running(leavers_[leaver].job).allocation.front());
  }
}

bool Vacancy::try_to_spare(std::size_t leaver, Trial& trial) {
  auto& [job, holds_its_space, is_spared, previous] = leavers_[leaver];
  if (!holds_its_space && view_.space().free_gpus() - view_.running(job).gpus >= shape_->gpus()) {
    const std::size_t changes = trial.changes();
    for (const Piece& piece : view_.running(job).allocation) trial.take(piece);
    holds_its_space = view_.space().fits(*shape_);
    if (!holds_its_space) trial.undo(changes);
  }
  return is_spared = holds_its_space;
}

}  // namespace farm::policies
