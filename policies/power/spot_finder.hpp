#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "policies/api/search.hpp"

namespace farm::policies {

/// A spot with the costs of its devices.
struct CostedSpot {
  Spot spot;
  int free_share = one_gpu;  ///< Of the device that a share would join.
  double total = 0;
  double worst = 0;
};

/// A node and what ranks it, lowest first.
using KeyedNode = std::pair<double, NodeId>;

/// Whether any idle node of the search's types is as good as another to the space and to a reservation.
inline bool are_idle_nodes_alike(const Search& search) {
  return search.types().size() == 1 && search.space().idle_means_empty();
}

/// Adds the first `count` admitted ones of these idle nodes, each of which holds the search's next piece.
bool add_first_nodes(Search& search, int count, std::span<const KeyedNode> nodes);

/// Finds spots where every device has a cost of its own, which `device_cost(DeviceId)` gives.
class SpotFinder {
 public:
  /// Calls `visit(CostedSpot)` for the spots of a node that holds the next piece: each device with room for a share,
  /// or else the cheapest idle devices. Only the first 64 of a node are chosen among.
  template <class DeviceCost, class Visit>
  void for_each_on(const Search& search, NodeId node, DeviceCost device_cost, Visit visit);

  /// The admitted spot with the least `spot_cost(CostedSpot)`; ties go to the earliest node. Visits every node with
  /// room.
  template <class DeviceCost, class SpotCost>
  std::optional<Spot> cheapest(Search& search, DeviceCost device_cost, SpotCost spot_cost);

  /// Adds the `count` admitted idle nodes with the least `node_cost(NodeId)`. Visits every idle node.
  template <class NodeCost>
  bool add_cheapest_nodes(Search& search, int count, NodeCost node_cost);

 private:
  /// The cheapest `count` of `idle_`.
  CostedSpot take_idle(NodeId node, int count, bool may_choose);

  std::vector<std::pair<double, int>> idle_;  ///< Costs and numbers of one node's devices.
  std::vector<KeyedNode> nodes_;
};

template <class DeviceCost, class Visit>
void SpotFinder::for_each_on(const Search& search, NodeId node, DeviceCost device_cost, Visit visit) {
  const Space& space = search.space();
  const Demand& demand = search.demand();
  const DeviceId first = space.cluster().first_device(node);
  if (demand.devices == 0) return visit(CostedSpot{{node}});
  if (demand.is_share()) {
    space.for_each_shared_device(node, [&](int device, const FreeDevice& free) {
      if (!space.holds(node, free, demand)) return;
      const double cost = device_cost(first + device);
      visit(CostedSpot{{node, device}, free.share, cost, cost});
    });
    if (space.node(node).idle == 0) return;
  }
  idle_.clear();
  int bank = 0;
  for (; std::ssize(idle_) < demand.devices; ++bank) {
    for (std::uint64_t rest = space.idle_devices(node, bank); rest != 0; rest &= rest - 1) {
      const int device = bank * devices_per_bank + std::countr_zero(rest);
      idle_.emplace_back(device_cost(first + device), device);
    }
  }
  visit(take_idle(node, demand.devices, bank == 1));
}

template <class DeviceCost, class SpotCost>
std::optional<Spot> SpotFinder::cheapest(Search& search, DeviceCost device_cost, SpotCost spot_cost) {
  std::optional<Spot> best;
  std::pair<std::invoke_result_t<SpotCost, const CostedSpot&>, NodeId> least{};
  for (const TypeId type : search.types()) {
    search.space().find_node(type, search.demand().gpus(), [&](NodeId node) {
      if (!search.space().holds(node, search.demand())) return false;
      for_each_on(search, node, device_cost, [&](const CostedSpot& costed) {
        const std::pair cost(spot_cost(costed), node);
        if ((best && cost >= least) || !search.admits(costed.spot)) return;
        best = costed.spot;
        least = cost;
      });
      return false;
    });
  }
  return best;
}

template <class NodeCost>
bool SpotFinder::add_cheapest_nodes(Search& search, int count, NodeCost node_cost) {
  nodes_.clear();
  for (const TypeId type : search.types()) {
    const BitSet& idle = search.space().levels(type).idle_nodes();
    for (NodeId node = idle.next(); node != BitSet::none; node = idle.next(node + 1)) {
      if (search.space().holds(node, search.demand())) nodes_.emplace_back(node_cost(node), node);
    }
  }
  if (std::ssize(nodes_) < count) return false;
  std::partial_sort(nodes_.begin(), are_idle_nodes_alike(search) ? nodes_.begin() + count : nodes_.end(), nodes_.end());
  return add_first_nodes(search, count, nodes_);
}

}  // namespace farm::policies
