#pragma once

#include <map>
#include <span>
#include <vector>

#include "engine/effects/tenancy/partitions.hpp"
#include "policies/api/parts.hpp"
#include "policies/slurm/node_set.hpp"

namespace farm::policies {

/// One layout of a job within one partition.
struct NodeRequest {
  const Pieces* main;       ///< A gang's whole nodes, the larger of unequal workers, or else all the pieces.
  const Pieces* remainder;  ///< The smaller pieces beside those, or null. Then each piece has a node of its own.
  const NodeSet* nodes;     ///< Those that could hold a piece of either.
  int most_per_node;        ///< Of the main pieces.
  int least_nodes;

  const Demand& smallest() const { return (remainder != nullptr ? remainder : main)->demand; }
};

/// A node, and how many of a request's main pieces it has room for. With none it has room for a smaller one.
struct NodeOffer {
  NodeId node;
  int pieces;
};

/// Whether offers that are `nodes` in number, for `pieces` in all, are enough.
inline bool suffice(const NodeRequest& request, std::int64_t pieces, std::int64_t nodes) {
  return pieces >= request.main->count &&
         (request.remainder == nullptr || nodes >= request.main->count + request.remainder->count);
}

/// The nodes that have room for some of a request.
class Offers {
 public:
  explicit Offers(NodeId nodes) : nodes_(nodes), pieces_on_(nodes) {}

  const NodeSet& nodes() const { return nodes_; }
  /// As `NodeOffer::pieces`, for one of those.
  int pieces_on(NodeId node) const { return pieces_on_[node]; }
  /// A quick test that is never wrongly false.
  bool may_suffice_for(const NodeRequest& request) const { return suffice(request, most_pieces_, most_nodes_); }
  bool suffice_for(const NodeRequest& request) {
    std::int64_t pieces = 0;
    std::int64_t count = 0;
    const auto is_last = [&](NodeId node) { return suffice(request, pieces += pieces_on_[node], ++count); };
    if (nodes_.find_shared(nodes_, nodes_, is_last)) return true;
    most_pieces_ = pieces;
    most_nodes_ = count;
    return false;
  }

  /// Replaces an earlier offer of that node.
  void add(NodeId node, int pieces) {
    pieces_on_[node] = pieces;
    most_pieces_ += pieces;
    ++most_nodes_;
    nodes_.insert(node);
  }
  void remove(NodeId node) { nodes_.set(node, false); }
  void clear() {
    nodes_.clear();
    most_pieces_ = most_nodes_ = 0;
  }

 private:
  NodeSet nodes_;
  std::vector<int> pieces_on_;
  std::int64_t most_pieces_ = 0;  ///< This and the next also count offers that are gone.
  std::int64_t most_nodes_ = 0;
};

/// The choice of nodes of Slurm's select/cons_tres: among those of the lowest weight, the shortest run of consecutive
/// nodes that is enough, or else the longest and then the same for what is left.
class NodeSelector final : private NodeWatcher {
 public:
  explicit NodeSelector(const View& view);

  const Partitions& partitions() const { return partitions_; }
  const NodeSet& nodes_of(PartitionId partition) const { return partition_nodes_[partition]; }
  /// The layouts of a shape that the partition could hold, fewest pieces first. Valid as long as the selector.
  std::span<const NodeRequest> requests(ShapeId shape, PartitionId partition);
  std::vector<NodeRequest> requests(const Shape& shape, PartitionId partition);
  /// Has every node with room for a piece of the request.
  const NodeSet& open_nodes(const NodeRequest& request) const {
    return request.main->demand.devices > 0 ? with_gpus_ : with_cpus_;
  }

  /// Whether a request has room now on the nodes of `usable` for which `admits(node)` holds.
  template <class Admits>
  bool has_room(const NodeRequest& request, const NodeSet& usable, Admits admits) const {
    std::int64_t pieces = 0;
    std::int64_t nodes = 0;
    return request.nodes->find_shared(usable, open_nodes(request), [&](NodeId node) {
      const int room = room_on(request, node);
      return room >= 0 && admits(node) && suffice(request, pieces += room, ++nodes);
    });
  }
  /// Completes an empty search on such nodes, which must have room.
  template <class Admits>
  void select(const NodeRequest& request, const NodeSet& usable, Admits admits, Search& search) {
    offers_.clear();
    request.nodes->find_shared(usable, open_nodes(request), [&](NodeId node) {
      if (const int room = room_on(request, node); room >= 0 && admits(node)) offers_.add(node, room);
      return false;
    });
    allocate(request, choose(request, offers_), search);
  }
  /// The offers to take, with the pieces for each, from enough offers. Valid until the next call.
  std::span<const NodeOffer> choose(const NodeRequest& request, const Offers& offers);

 private:
  /// Consecutive nodes of one weight.
  struct Run {
    std::int64_t pieces;
    int weight;
    NodeId first;
  };

  /// As `NodeOffer::pieces`, or -1 for no room.
  int room_on(const NodeRequest& request, NodeId node) const {
    const Space& space = view_.space();
    if (space.holds(node, request.main->demand) &&
        (request.remainder == nullptr || request.main->suit(space.cluster().type_id(node)))) {
      return request.most_per_node == 1 ? 1
                                        : static_cast<int>(std::min<std::int64_t>(
                                              request.most_per_node, space.room(node, request.main->demand)));
    }
    return request.remainder != nullptr && space.holds(node, request.remainder->demand) ? 0 : -1;
  }
  void nodes_changed(NodeId first, int count) override;
  const NodeSet& nodes_of(const std::vector<TypeId>& types, PartitionId partition);
  template <class PiecesOn>
  void take_runs(const NodeSet& nodes, std::int64_t pieces, PiecesOn pieces_on);
  void allocate(const NodeRequest& request, std::span<const NodeOffer> chosen, Search& search);

  View view_;
  Partitions partitions_;
  std::vector<NodeSet> partition_nodes_;
  std::vector<int> weights_;  ///< By node: how many types of node are lighter.
  NodeSet as_heavy_as_last_;
  NodeSet with_gpus_;
  NodeSet with_cpus_;
  bool has_empty_requests_;  ///< Some job asks for neither GPUs nor CPUs.
  std::map<std::vector<TypeId>, NodeSet> sets_;
  std::vector<std::map<PartitionId, std::vector<NodeRequest>>> requests_;  ///< By shape.
  Offers offers_;
  NodeSet candidates_;
  std::vector<NodeOffer> chosen_;
  std::vector<Run> runs_;
  Allocation joined_;
};

/// That choice as a placement. Under a reservation of another admission, which the choice cannot heed, it is best-fit.
class ConsTres final : public Placement {
 public:
  explicit ConsTres(const View& view) : selector_(view) {}

  bool place(Search& search) override;

 private:
  std::optional<Spot> choose(Search& search) override { return best_fit(search); }

  NodeSelector selector_;
};

}  // namespace farm::policies
