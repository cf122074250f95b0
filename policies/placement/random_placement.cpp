#include "policies/api/parts.hpp"
#include "policies/api/registry.hpp"

namespace farm::policies {
namespace {

class RandomPlacement final : public Placement {
 public:
  explicit RandomPlacement(const View& view) : random_(view.stream("placement")) {}

 private:
  // Both ways of drawing are uniform over the nodes with an admitted spot. Blind draws are quick while many have one.
  std::optional<Spot> choose(Search& search) override {
    constexpr int blind_draws = 16;
    const Cluster& cluster = search.view().cluster();
    const auto types = search.types();
    for (int draw = 0; draw < blind_draws; ++draw) {
      const auto node = static_cast<NodeId>(random_.below(cluster.node_count()));
      if (std::find(types.begin(), types.end(), cluster.type_id(node)) == types.end()) continue;
      if (const auto spot = spot_on(search, node)) return spot;
    }
    nodes_.clear();
    for (const TypeId type : types) {
      search.space().find_node(type, search.demand().gpus(), [&](NodeId node) {
        nodes_.push_back(node);
        return false;
      });
    }
    while (!nodes_.empty()) {
      if (const auto spot = spot_on(search, remove_any(nodes_))) return spot;
    }
    return std::nullopt;
  }

  // Drawing each node apart would make a large gang cost a step a node.
  bool choose_whole_nodes(Search& search, int count) override {
    return search.add_idle_nodes(count, static_cast<NodeId>(random_.below(search.view().cluster().node_count())));
  }

  std::optional<Spot> spot_on(Search& search, NodeId node) {
    const Space& space = search.space();
    if (!search.demand().is_share() || !space.holds(node, search.demand())) return search.spot_on(node);
    devices_.clear();
    for (int device = 0; device < space.cluster().type_of(node).gpus; ++device) {
      if (space.holds(node, space.device(node, device), search.demand())) devices_.push_back(device);
    }
    while (!devices_.empty()) {
      if (const Spot spot{node, remove_any(devices_)}; search.admits(spot)) return spot;
    }
    return std::nullopt;
  }

  int remove_any(std::vector<int>& items) {
    const int item = std::exchange(items[random_.below(std::ssize(items))], items.back());
    items.pop_back();
    return item;
  }

  Random random_;
  std::vector<NodeId> nodes_;
  std::vector<int> devices_;
};

}  // namespace

Part random_placement() {
  return {.name = "random",
          .summary =
              "A random node with room, and a random GPU on it\n"
              "A job of several nodes takes the idle nodes that follow a random one.",
          .make = maker<Placement, RandomPlacement>(),
          .tells_nodes_apart = false};
}

}  // namespace farm::policies
