#include "policies/slurm/cons_tres.hpp"

#include <algorithm>
#include <tuple>

namespace farm::policies {

NodeSelector::NodeSelector(const View& view)
    : view_(view),
      partitions_(view.cluster(), view.shapes(), *view.find<TenantRules>()),
      partition_nodes_(partitions_.size(), NodeSet(view.cluster().node_count())),
      with_gpus_(view.cluster().node_count()),
      with_cpus_(view.cluster().node_count()),
      has_empty_requests_(std::ranges::any_of(view.shapes(),
                                              [](const Shape& shape) {
                                                return shape.gpus() == 0 &&
                                                       shape.request.cpus < std::max(shape.request.workers, 1);
                                              })),
      requests_(view.shapes().size()) {
  const Cluster& cluster = view.cluster();
  for (NodeId node = 0; node < cluster.node_count(); ++node) {
    weights_.push_back(cluster.type_of(node).weight);
    for (PartitionId id = 0; id < partitions_.size(); ++id)
      partition_nodes_[id].set(node, partitions_.holds(id, cluster.type_id(node)));
  }
  NodeSelector::nodes_changed(0, cluster.node_count());
  view.setup().watchers.push_back(this);
  view.setup().tells_nodes_apart = true;
}

void NodeSelector::nodes_changed(NodeId first, int count) {
  for (NodeId node = first; node < first + count; ++node) {
    const FreeNode& free = view_.space().node(node);
    with_gpus_.set(node, free.gpus > 0);
    with_cpus_.set(node, free.cpus > 0 || has_empty_requests_);
  }
}

const NodeSet& NodeSelector::nodes_of(const std::vector<TypeId>& types, PartitionId partition) {
  std::vector<TypeId> within = types;
  std::erase_if(within, [&](TypeId type) { return !partitions_.holds(partition, type); });
  const Cluster& cluster = view_.cluster();
  const auto [entry, is_new] = sets_.try_emplace(within, cluster.node_count());
  for (NodeId node = 0; is_new && node < cluster.node_count(); ++node)
    entry->second.set(node, std::ranges::binary_search(within, cluster.type_id(node)));
  return entry->second;
}

std::span<const NodeRequest> NodeSelector::requests(ShapeId shape, PartitionId partition) {
  const auto [entry, is_new] = requests_[shape].try_emplace(partition);
  if (is_new) entry->second = requests(view_.shapes()[shape], partition);
  return entry->second;
}

std::vector<NodeRequest> NodeSelector::requests(const Shape& shape, PartitionId partition) {
  const Cluster& cluster = view_.cluster();
  std::vector<NodeRequest> requests;
  for (const Layout& layout : shape.layouts) {
    const bool is_gang = layout.whole.count > 0;
    const Pieces& main = is_gang ? layout.whole : layout.rest;
    const Pieces* remainder = is_gang && layout.rest.count > 0 ? &layout.rest : nullptr;
    const NodeSet& nodes = nodes_of(remainder != nullptr ? remainder->types : main.types, partition);
    const int node_count = nodes.count_shared(nodes);
    std::int64_t pieces = 0;
    std::int64_t most = 1;
    for (const TypeId id : main.types) {
      if (!partitions_.holds(partition, id)) continue;
      const NodeType& type = cluster.types()[id];
      const std::int64_t room = std::min({std::int64_t{main.count}, main.demand.room_on_idle(type, type.gpus),
                                          main.demand.room_on_host(type.cpus, type.memory)});
      pieces += (is_gang ? 1 : room) * cluster.count_of(id);
      most = std::max(most, room);
    }
    if (is_gang || (shape.request.one_worker_per_node && node_count >= main.count)) most = 1;
    const NodeRequest request{
        &main, remainder, &nodes, static_cast<int>(most),
        static_cast<int>((main.count + most - 1) / most) + (remainder != nullptr ? remainder->count : 0)};
    if (suffice(request, pieces, node_count)) requests.push_back(request);
  }
  return requests;
}

std::span<const NodeOffer> NodeSelector::choose(const NodeRequest& request, std::span<const NodeOffer> offers) {
  chosen_.clear();
  take_runs(offers, request.main->count);
  if (chosen_.size() > 1) std::ranges::sort(chosen_, {}, &NodeOffer::node);
  if (request.remainder == nullptr) return chosen_;
  left_over_.clear();
  for (const NodeOffer& offer : offers) {
    if (!std::ranges::binary_search(chosen_, offer.node, {}, &NodeOffer::node)) left_over_.push_back({offer.node, 1});
  }
  take_runs(left_over_, request.remainder->count);
  for (NodeOffer& offer : std::span(chosen_).last(request.remainder->count)) offer.pieces = 0;
  return chosen_;
}

void NodeSelector::take_runs(std::span<const NodeOffer> offers, std::int64_t pieces) {
  runs_.clear();
  for (int place = 0; place < std::ssize(offers); ++place) {
    const auto [node, room] = offers[place];
    if (room == 0) continue;
    if (runs_.empty() || offers[runs_.back().end - 1].node != node - 1 || runs_.back().weight != weights_[node]) {
      runs_.push_back({.weight = weights_[node], .first = place});
    }
    runs_.back().pieces += room;
    runs_.back().end = place + 1;
  }
  const auto take = [&](const Run& run) {
    for (int place = run.first; place < run.end && pieces > 0; ++place) {
      chosen_.push_back({offers[place].node, static_cast<int>(std::min<std::int64_t>(offers[place].pieces, pieces))});
      pieces -= chosen_.back().pieces;
    }
  };
  const auto rank = [&](const Run& run) {
    return std::tuple(run.weight, run.pieces < pieces, run.pieces < pieces ? -run.pieces : run.pieces, run.first);
  };
  auto next = std::ranges::min_element(runs_, {}, rank);
  if (next->pieces >= pieces) return take(*next);
  // The longest runs go in turn, until one of the lightest left is enough.
  std::ranges::sort(runs_, {}, [](const Run& run) { return std::tuple(run.weight, -run.pieces, run.first); });
  for (next = runs_.begin(); next->pieces < pieces; ++next) take(*next);
  take(*std::ranges::min_element(next, runs_.end(), {}, rank));
}

void NodeSelector::allocate(const NodeRequest& request, std::span<const NodeOffer> chosen, Search& search) {
  search.turn_to(*request.main);
  for (const auto [node, pieces] : chosen) {
    for (int piece = 0; piece < std::max(pieces, 1); ++piece) {
      if (pieces == 0 || piece > 0) search.turn_to(pieces == 0 ? *request.remainder : *request.main);
      search.add(search.spot_on(node).value());
    }
  }
  if (search.allocation().size() == 1) return;
  joined_.clear();
  for (const Piece& piece : search.allocation()) {
    const Cluster& cluster = view_.cluster();
    const bool follows = !joined_.empty() && piece.whole && piece.device_count > 0 && joined_.back().whole &&
                         joined_.back().node + joined_.back().nodes == piece.node &&
                         cluster.type_id(piece.node) == cluster.type_id(piece.node - 1);
    follows ? void(++joined_.back().nodes) : joined_.push_back(piece);
  }
  search.restart(joined_);
}

bool ConsTres::place(Search& search) {
  if (!search.is_unrestricted()) return Placement::place(search);
  const auto any = [](NodeId) { return true; };
  for (const NodeRequest& request : selector_.requests(search.shape(), 0)) {
    if (!selector_.has_room(request, *request.nodes, any)) continue;
    selector_.select(request, *request.nodes, any, search);
    return true;
  }
  return Placement::place(search);  // A placement may not refuse workers a node that they could share.
}

Part cons_tres_placement() {
  return {"cons-tres", "Slurm's node selection: lowest weight first, in the shortest run of consecutive nodes",
          maker<Placement, ConsTres>()};
}

}  // namespace farm::policies
