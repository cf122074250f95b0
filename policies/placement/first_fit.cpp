#include "policies/api/parts.hpp"
#include "policies/api/registry.hpp"

namespace farm::policies {
namespace {

class FirstFit final : public Placement {
  bool leaves_no_trace() const override { return true; }
  std::optional<Spot> choose(Search& search) override {
    NodeId first = no_node;
    const int lowest = search.space().level_for(search.demand().gpus());
    for (const TypeId type : search.types()) {
      const BitSet& levels = search.space().levels(type).occupied();
      for (int level = levels.next(lowest); level != BitSet::none; level = levels.next(level + 1)) {
        first = search.earliest_at(type, level, first);
      }
    }
    return search.found_on(first);
  }
};

}  // namespace

Part first_fit_placement() {
  return {.name = "first-fit",
          .summary = "The first node with room, in the cluster's order",
          .make = maker<Placement, FirstFit>(),
          .tells_nodes_apart = false};
}

}  // namespace farm::policies
