#include "policies/api/parts.hpp"
#include "policies/api/registry.hpp"

namespace farm::policies {
namespace {

class Spread final : public Placement {
  bool leaves_no_trace() const override { return true; }
  std::optional<Spot> choose(Search& search) override {
    NodeId best = no_node;
    int best_level = search.space().level_for(search.demand().gpus());
    for (const TypeId type : search.types()) {
      const LevelIndex& index = search.space().levels(type);
      const BitSet& levels = index.occupied();
      for (int level = levels.previous(index.top() + 1); level >= best_level; level = levels.previous(level)) {
        const NodeId before = level == best_level ? best : no_node;
        if (const NodeId node = search.earliest_at(type, level, before); node < before) {
          best = node;
          best_level = level;
        }
      }
    }
    return search.found_on(best, /*roomiest=*/true);
  }
};

}  // namespace

Part spread_placement() {
  return {.name = "spread",
          .summary = "The emptiest node, and its emptiest GPU",
          .make = maker<Placement, Spread>(),
          .tells_nodes_apart = false};
}

}  // namespace farm::policies
