#include <policies/plugin.hpp>

using namespace farm;
using namespace farm::policies;

// The last node with room, which leaves the first nodes free for gangs.
class LastFit final : public Placement {
  std::optional<Spot> choose(Search& search) override {
    const Cluster& cluster = search.view().cluster();
    for (NodeId node = cluster.node_count() - 1; node >= 0; --node) {
      if (std::ranges::count(search.types(), cluster.type_id(node)) == 0) continue;
      if (const std::optional<Spot> spot = search.spot_on(node)) return spot;
    }
    return std::nullopt;
  }
};

FARM_PLUGIN(registry) {
  registry.add({.name = "last-fit", .summary = "The last node with room", .make = maker<Placement, LastFit>()});
}
