#include "engine/kernel/proposal.hpp"

#include <algorithm>

namespace farm {
namespace {

bool lies_on(const Piece& piece, const Cluster& cluster) {
  return piece.node >= 0 && piece.nodes >= 1 && piece.nodes <= cluster.node_count() - piece.node;
}

bool names_its_devices(const Piece& piece, const NodeType& type) {
  return piece.nodes == 1 && std::popcount(piece.devices) == piece.device_count && piece.bank >= 0 &&
         piece.bank * devices_per_bank + static_cast<int>(std::bit_width(piece.devices)) <= type.gpus;
}

bool is_well_formed(const Piece& piece, const Cluster& cluster) {
  if (!lies_on(piece, cluster)) return false;
  const NodeType& type = cluster.type_of(piece.node);
  return piece.whole ? piece.device_count == type.gpus && piece.share == one_gpu : names_its_devices(piece, type);
}

bool takes_devices_as(const Piece& piece, const Demand& demand, const Cluster& cluster) {
  return piece.share == demand.share && piece.gpu_memory == demand.memory_on(cluster.type_of(piece.node)) &&
         demand.slots.allow(piece.slices) && (piece.devices & ~demand.devices_on(cluster.type_of(piece.node))) == 0;
}

bool follows(const Allocation& allocation, const Layout& layout, const Cluster& cluster) {
  std::int64_t whole = 0;
  std::int64_t rest = 0;
  for (auto piece = allocation.begin(); piece != allocation.end(); ++piece) {
    const Piece& first = *piece;
    int devices = first.device_count;
    while (piece->continued) {
      ++piece;
      if (piece == allocation.end() || piece->node != first.node || piece->share != one_gpu) return false;
      devices += piece->device_count;
    }
    const Pieces& pieces =
        layout.whole.count > 0 && devices == layout.whole.demand.devices ? layout.whole : layout.rest;
    const Demand& demand = pieces.demand;
    if (devices != demand.devices || first.cpus != demand.cpus || first.memory != demand.memory || pieces.count == 0 ||
        !pieces.suit(cluster.type_id(first.node)) || !takes_devices_as(first, demand, cluster)) {
      return false;
    }
    (&pieces == &layout.whole ? whole : rest) += first.nodes;
  }
  return whole == layout.whole.count && rest == layout.rest.count;
}

[[gnu::cold]] bool spreads(const Allocation& allocation, const Shape& shape, const Cluster& cluster) {
  const Request& request = shape.request;
  const Demand devices{.share = one_gpu, .gpu_memory = request.gpu_memory};
  Demand total;
  Milli gpus = 0;
  std::int64_t rounding = 0;
  for (const Piece& piece : allocation) {
    if (!std::binary_search(shape.eligible.begin(), shape.eligible.end(), cluster.type_id(piece.node)) ||
        !takes_devices_as(piece, devices, cluster) || piece.cpus < 0 || piece.memory < 0 ||
        cluster.type_of(piece.node).cluster != cluster.type_of(allocation.front().node).cluster) {
      return false;
    }
    gpus += piece.gpus();
    total.cpus += piece.nodes * piece.cpus;
    total.memory += piece.nodes * piece.memory;
    rounding += piece.nodes;
  }
  return gpus > 0 && gpus == request.gpus && total.cpus + rounding > request.cpus &&
         total.memory + rounding > request.memory;
}

/// Whether the piece is the other, put somewhere on the cluster.
bool is_placed(const Piece& piece, Piece sole, const Cluster& cluster) {
  sole.node = piece.node;
  sole.devices = piece.devices;
  return piece == sole && lies_on(piece, cluster) && (piece.whole || names_its_devices(piece, cluster.types().front()));
}

[[gnu::noinline]] bool follows_any_layout(const Allocation& allocation, const Shape& shape, const Cluster& cluster,
                                          bool may_spread) {
  for (const Piece& piece : allocation) {
    if (!is_well_formed(piece, cluster)) return false;
  }
  for (const Layout& layout : shape.layouts) {
    if (follows(allocation, layout, cluster)) return true;
  }
  return may_spread && spreads(allocation, shape, cluster);
}

}  // namespace

bool satisfies(const Allocation& allocation, const Shape& shape, const Cluster& cluster, bool may_spread) {
  return (allocation.size() == 1 && shape.sole_piece && is_placed(allocation.front(), *shape.sole_piece, cluster)) ||
         follows_any_layout(allocation, shape, cluster, may_spread);
}

}  // namespace farm
