#pragma once

#include <optional>
#include <span>
#include <utility>

#include "engine/kernel/view.hpp"

namespace farm::policies {

/// Comes after every node.
inline constexpr NodeId no_node = most_nodes;

/// Narrows where a job may go, as a reservation does.
///
/// It must admit every part of an allocation that it admits, and treat alike the idle devices of a node and the empty
/// nodes of a type.
class Allowed {
 public:
  virtual ~Allowed() = default;
  virtual bool admits(const Allocation& allocation) = 0;
};

/// One job's allocation as a placement builds it, piece by piece.
///
/// The pieces chosen so far are taken from the space on trial, so that each choice sees the ones before it.
class Search {
 public:
  /// `allowed` may be null. The allocation is cleared, and holds the result.
  Search(const View& view, const Actions& actions, JobId job, const Shape& shape, Allowed* allowed,
         Allocation& allocation)
      : view_(view), job_(job), shape_(shape), allowed_(allowed), allocation_(allocation), trial_(actions.trial()) {
    allocation_.clear();
  }

  const View& view() const { return view_; }
  const Space& space() const { return view_.space(); }
  JobId job() const { return job_; }
  /// What is to be placed.
  const Shape& shape() const { return shape_; }
  const Allocation& allocation() const { return allocation_; }
  /// What the next piece needs, and the node types that could hold it.
  const Demand& demand() const { return pieces_->demand; }
  std::span<const TypeId> types() const { return pieces_->types; }

  /// Whether every spot is admitted.
  bool is_unrestricted() const { return allowed_ == nullptr; }
  /// Whether the next piece may go on a spot that holds it.
  bool admits(const Spot& spot) { return allowed_ == nullptr || reservation_admits(spot); }
  /// Calls `visit(spot, free share)` for each distinct spot on a node that holds the next piece, admitted or not: one
  /// for whole devices, and for a share each shared device with room and then the lowest idle one. With MIG, a device
  /// has a spot for each open start, highest first.
  template <class Visit>
  void for_each_spot(NodeId node, Visit visit) const;
  /// The admitted spot on the node whose device has the least free, or with `roomiest` the most. Ties go to the lowest.
  std::optional<Spot> spot_on(NodeId node, bool roomiest = false) {
    if (demand().is_share()) return shared_spot_on(node, roomiest);
    if (space().holds(node, demand()) && admits({node})) return Spot{node};
    return std::nullopt;
  }
  /// The earliest node below `before`, among those of one type and level, with an admitted spot; or else `before`.
  NodeId earliest_at(TypeId type, int level, NodeId before);

  /// The spot on a node that `earliest_at` found, if it found one below `no_node`.
  std::optional<Spot> found_on(NodeId node, bool roomiest = false) {
    if (node == no_node) return std::nullopt;
    return demand().is_share() ? shared_spot_on(node, roomiest) : Spot{node};
  }

  void add(const Spot& spot) { space().append_pieces(spot, demand(), allocation_); }
  /// Adds `count` nodes whose GPUs are all idle: the earliest admitted ones from `origin` on, and then from the start.
  /// Costs a step for each run of consecutive nodes.
  bool add_idle_nodes(int count, NodeId origin = 0);

  /// Takes what was chosen so far from the space, and makes one of these the next piece.
  void turn_to(const Pieces& pieces) {
    pieces_ = &pieces;
    if (!allocation_.empty()) take_chosen();
  }
  /// Gives back what was taken, and starts again from these pieces.
  void restart(const Allocation& from = {}) {
    trial_.undo();
    allocation_ = from;
  }
  /// Calls `build()`, which makes a whole allocation, and says whether one was made and is admitted. The first try
  /// ignores the reservation, which saves asking it about every piece.
  template <class Build>
  bool build_admitted(Build build);

 private:
  void take_chosen();
  bool reservation_admits(const Spot& spot);
  std::optional<Spot> shared_spot_on(NodeId node, bool roomiest);
  int add_idle_nodes_between(int count, NodeId from, NodeId end);
  int add_admitted_part(NodeId first, int count);
  int lowest_idle_device(NodeId node) const;

  const View& view_;
  JobId job_;
  const Shape& shape_;
  Allowed* allowed_;
  Allocation& allocation_;
  Trial trial_;
  const Pieces* pieces_ = nullptr;
};

template <class Visit>
void Search::for_each_spot(NodeId node, Visit visit) const {
  if (!space().holds(node, demand())) return;
  if (!demand().is_share()) return visit(Spot{node}, static_cast<int>(one_gpu));
  const MigSlots slots = demand().slots;
  const auto visit_device = [&](int device, int free_share, Slices taken) {
    if (slots.width == 0) return visit(Spot{node, device}, free_share);
    for (Slices slices = slots.last_open(taken); slices != 0; slices = slots.last_open(taken |= slices)) {
      visit(Spot{.node = node, .device = device, .slices = slices}, free_share);
    }
  };
  space().for_each_shared_device(node, [&](int device, const FreeDevice& free) {
    if (space().holds(node, free, demand())) visit_device(device, free.share, free.taken);
  });
  if (space().node(node).idle > 0) visit_device(lowest_idle_device(node), one_gpu, 0);
}

inline NodeId Search::earliest_at(TypeId type, int level, NodeId before) {
  const LevelIndex& index = space().levels(type);
  const BitSet& nodes = index.nodes_at(level);
  const bool level_decides = space().only_gpus_count();
  for (NodeId node = nodes.next(); node != BitSet::none && node < before; node = nodes.next(node + 1)) {
    if ((level_decides || space().holds(node, demand())) && (allowed_ == nullptr || spot_on(node))) return node;
    if (level == index.top() && space().idle_means_empty()) break;  // The others are just the same.
  }
  return before;
}

template <class Build>
bool Search::build_admitted(Build build) {
  if (allowed_ == nullptr) return build();
  Allowed* const allowed = std::exchange(allowed_, nullptr);
  const bool built = build();
  allowed_ = allowed;
  if (!built || allowed_->admits(allocation_)) return built;
  restart();
  return build();
}

}  // namespace farm::policies
