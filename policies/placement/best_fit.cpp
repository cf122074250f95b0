#include "policies/api/parts.hpp"

#include "policies/api/registry.hpp"

namespace farm::policies {
namespace {

// Filling the tightest node keeps whole nodes free for large jobs.
class BestFit final : public Placement {
  bool leaves_no_trace() const override { return true; }
  std::optional<Spot> choose(Search& search) override { return best_fit(search); }
};

}  // namespace

[[gnu::flatten]] std::optional<Spot> best_fit(Search& search) {
  NodeId best = no_node;
  int best_level = std::numeric_limits<int>::max();
  const int lowest = search.space().level_for(search.demand().gpus());
  for (const TypeId type : search.types()) {
    const BitSet& levels = search.space().levels(type).occupied();
    for (int level = levels.next(lowest); level != BitSet::none && level <= best_level;
         level = levels.next(level + 1)) {
      const NodeId before = level == best_level ? best : no_node;
      if (const NodeId node = search.earliest_at(type, level, before); node < before) {
        best = node;
        best_level = level;
        break;
      }
    }
  }
  return search.found_on(best);
}

Part best_fit_placement() {
  return {.name = "best-fit",
          .summary =
              "The fullest node that has room, which keeps whole nodes free for large jobs\n"
              "A job that asks for a share of a GPU takes the fullest GPU with room.",
          .make = maker<Placement, BestFit>(),
          .tells_nodes_apart = false};
}

}  // namespace farm::policies
