#include "policies/slurm/cons_tres.hpp"

#include <algorithm>
#include <limits>

namespace farm::policies {

NodeSelector::NodeSelector(const View& view)
    : view_(view),
      partitions_(view.cluster(), view.shapes(), *view.find<TenantRules>()),
      partition_nodes_(partitions_.size(), NodeSet(view.cluster().node_count())),
      as_heavy_as_last_(view.cluster().node_count()),
      with_gpus_(view.cluster().node_count()),
      with_cpus_(view.cluster().node_count()),
      has_empty_requests_(std::ranges::any_of(view.shapes(),
                                              [](const Shape& shape) {
                                                return shape.gpus() == 0 &&
                                                       shape.request.cpus < std::max(shape.request.workers, 1);
                                              })),
      requests_(view.shapes().size()),
      offers_(view.cluster().node_count()),
      candidates_(view.cluster().node_count()) {
  const Cluster& cluster = view.cluster();
  std::vector<std::int64_t> weights;
  for (const NodeType& type : cluster.types()) weights.push_back(type.weight);
  std::ranges::sort(weights);
  for (NodeId node = 0; node < cluster.node_count(); ++node) {
    weights_.push_back(
        static_cast<int>(std::ranges::lower_bound(weights, cluster.type_of(node).weight) - weights.begin()));
    as_heavy_as_last_.set(node, node > 0 && weights_[node] == weights_[node - 1]);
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
    const int node_count = nodes.size();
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

template <class PiecesOn>
void NodeSelector::take_runs(const NodeSet& nodes, std::int64_t pieces, PiecesOn pieces_on) {
  const auto take = [&](Run& run) {
    for (NodeId node = run.first; run.pieces > 0 && pieces > 0; ++node) {
      const int taken = static_cast<int>(std::min<std::int64_t>(pieces_on(node), pieces));
      chosen_.push_back({node, taken});
      pieces -= taken;
      run.pieces -= taken;
    }
    run.weight = std::numeric_limits<int>::max();
  };
  runs_.clear();
  const bool has_exact_fit = nodes.find_run(as_heavy_as_last_, [&](NodeId first, NodeId end) {
    Run run{0, weights_[first], first};
    for (NodeId node = first; node < end; ++node) run.pieces += pieces_on(node);
    runs_.push_back(run);
    return run.pieces == pieces && run.weight == 0;
  });
  if (has_exact_fit) return take(runs_.back());

  // The lightest go first. Among them, those that are enough go from the shortest, and then the others from the
  // longest.
  const auto rank = [&](const Run& run) {
    constexpr std::int64_t span = std::int64_t{1} << 32;
    const std::int64_t excess = std::min(run.pieces - pieces, span / 2 - 1);
    return run.weight * span + (excess >= 0 ? excess : span / 2 - excess);
  };
  // NOLINTNEXTLINE(bugprone-infinite-loop): take() lowers `pieces`.
  while (pieces > 0) {
    std::int64_t least = std::numeric_limits<std::int64_t>::max();
    for (const Run& run : runs_) least = std::min(least, rank(run));
    auto next = std::ranges::find(runs_, least, rank);
    const Run best = *next;
    take(*next);
    for (; next != runs_.end() && best.pieces < pieces; ++next) {
      if (next->pieces == best.pieces && next->weight == best.weight) take(*next);
    }
  }
}

std::span<const NodeOffer> NodeSelector::choose(const NodeRequest& request, const Offers& offers) {
  chosen_.clear();
  const auto one_each = [](NodeId) { return 1; };
  if (request.remainder != nullptr) {
    candidates_.clear();
    offers.nodes().for_each([&](NodeId node) { candidates_.set(node, offers.pieces_on(node) > 0); });
    take_runs(candidates_, request.main->count, one_each);
  } else {
    take_runs(offers.nodes(), request.main->count, [&](NodeId node) { return offers.pieces_on(node); });
  }
  if (!std::ranges::is_sorted(chosen_, {}, &NodeOffer::node)) std::ranges::sort(chosen_, {}, &NodeOffer::node);
  if (request.remainder == nullptr) return chosen_;
  candidates_ = offers.nodes();
  for (const NodeOffer& offer : chosen_) candidates_.set(offer.node, false);
  take_runs(candidates_, request.remainder->count, one_each);
  for (NodeOffer& offer : std::span(chosen_).last(request.remainder->count)) offer.pieces = 0;
  return chosen_;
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
