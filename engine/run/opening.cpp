#include "engine/run/opening.hpp"

#include <algorithm>
#include <optional>
#include <set>
#include <span>
#include <vector>

namespace farm {
namespace {

/// Finds a place for a job that already runs: on the given nodes, or with none given, on the fullest that have room.
class Seating {
 public:
  Seating(const Simulation& simulation, std::span<const NodeId> nodes)
      : space_(simulation.state().space), nodes_(nodes), trial_(simulation.trial()) {}

  std::optional<Allocation> find(const Shape& shape) {
    if (!space_.fits(shape)) return std::nullopt;
    for (const Layout& layout : shape.layouts) {
      keeps_apart_ = layout.is_uneven || (shape.request.one_worker_per_node && space_.names_nodes());
      if (seat(layout.whole) && seat(layout.rest)) return allocation_;
      trial_.undo();
      allocation_.clear();
      used_.clear();
    }
    return std::nullopt;
  }

 private:
  bool seat(const Pieces& pieces) {
    for (int count = 0; count < pieces.count; ++count) {
      const std::optional<NodeId> node = node_for(pieces);
      if (!node) return false;
      if (keeps_apart_) used_.insert(*node);
      const std::size_t first = allocation_.size();
      space_.append_pieces({*node, device_for(*node, pieces.demand)}, pieces.demand, allocation_);
      for (const Piece& piece : std::span(allocation_).subspan(first)) trial_.take(piece);
    }
    return true;
  }

  std::optional<NodeId> node_for(const Pieces& pieces) {
    std::optional<NodeId> found;
    const auto try_node = [&](NodeId node) {
      if (pieces.suit(space_.cluster().type_id(node)) && space_.holds(node, pieces.demand) && !used_.contains(node)) {
        found = node;
      }
      return found.has_value();
    };
    // The given nodes take turns, so that each gets a piece.
    for (std::size_t tried = 0; tried < nodes_.size() && !found; ++tried) try_node(nodes_[turn_++ % nodes_.size()]);
    if (!nodes_.empty()) return found;
    for (const TypeId type : pieces.types) {
      if (space_.find_node(type, pieces.demand.gpus(), try_node)) break;
    }
    return found;
  }

  /// For a share, the fullest device with room on a node that holds it.
  int device_for(NodeId node, const Demand& demand) const {
    int best = -1;
    for (int device = 0; demand.is_share() && device < space_.cluster().type_of(node).gpus; ++device) {
      const FreeDevice free = space_.device(node, device);
      if (space_.holds(node, free, demand) && (best < 0 || free.share < space_.device(node, best).share)) best = device;
    }
    return std::max(best, 0);
  }

  const Space& space_;
  std::span<const NodeId> nodes_;
  Trial trial_;
  std::size_t turn_ = 0;
  Allocation allocation_;
  bool keeps_apart_ = false;
  std::set<NodeId> used_;  ///< If each piece needs a node of its own.
};

void start_as_recorded(const StartingState::RunningJob& running, std::span<const NodeId> by_written_number,
                       Simulation& simulation) {
  if (!simulation.view().is_waiting(running.job)) return;
  std::vector<NodeId> nodes = running.nodes;
  for (NodeId& node : nodes) node = by_written_number[node];
  const Shape& shape = simulation.state().shape_of(running.job);
  std::optional<Allocation> allocation = Seating(simulation, nodes).find(shape);
  if (!allocation && !nodes.empty()) allocation = Seating(simulation, {}).find(shape);
  if (allocation) simulation.start(running.job, *allocation);
}

}  // namespace

void lead_up_to(const StartingState& start, Simulation& simulation) {
  const RunState& state = simulation.state();
  if (state.now >= start.time) return;
  const auto go_to = [&](SimTime time) {
    if (time > state.now) simulation.wake_at(time);
    while ((state.now < time || state.arrivals == 0) && simulation.advance()) {
    }
  };
  const std::vector<NodeId> by_written_number = state.cluster.in_written_order();
  for (const StartingState::RunningJob& running : start.running) {
    go_to(running.since);
    start_as_recorded(running, by_written_number, simulation);
  }
  go_to(start.time - SimTime{1});
  simulation.wake_at(start.time);
}

}  // namespace farm
