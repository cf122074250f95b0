#include <algorithm>
#include <numeric>
#include <optional>
#include <vector>

#include "engine/effects/elastic/scaling.hpp"
#include "policies/api/parts.hpp"
#include "policies/api/registry.hpp"
#include "policies/placement/least_waste.hpp"
#include "policies/placement/score_index.hpp"

namespace farm::policies {
namespace {

/// Puts a job on the partly used node that is expected to stay in use the longest, so that the others can empty.
class Aligned final : public Placement, private Listener {
 public:
  Aligned(const View& view, TypeId type)
      : cluster_(view.cluster()),
        type_(type),
        ends_(cluster_.device_count(), -never),
        last_ends_(cluster_.node_count(), -never) {
    if (cluster_.types()[type].gpus == 1) return;  // No node is ever partly used.
    view.listen(*this);
    view.setup().tells_nodes_apart = true;
  }

 private:
  /// Only so many of the tightest nodes are compared, so a choice costs the same on any cluster.
  static constexpr int most_compared = 16;

  [[gnu::flatten]] std::optional<Spot> choose(Search& search) override {
    const LevelIndex& index = search.space().levels(type_);
    NodeId best = no_node;
    SimTime latest = SimTime::min();
    int left = most_compared;
    for (int level = index.occupied().next(search.space().level_for(search.demand().gpus()));
         level != BitSet::none && level < index.top() && left > 0; level = index.occupied().next(level + 1)) {
      const BitSet& nodes = index.nodes_at(level);
      for (NodeId node = nodes.next(); node != BitSet::none && left > 0; node = nodes.next(node + 1), --left) {
        const SimTime end = last_ends_[node];
        if (!search.is_unrestricted() && (end <= latest || !search.admits({node}))) continue;
        best = end > latest ? node : best;
        latest = max_time(latest, end);
      }
    }
    return best != no_node ? Spot{best} : best_fit(search);
  }

  void on_start(const Running& running) override {
    for (const Piece& piece : running.allocation) {
      if (piece.whole) continue;
      ends_[cluster_.first_device(piece.node) + piece.first_device()] = running.expected_end;
      last_ends_[piece.node] = max_time(last_ends_[piece.node], running.expected_end);
    }
  }

  void on_stop(const Running& running, StopReason /*reason*/) override {
    for (const Piece& piece : running.allocation) {
      if (piece.whole) continue;
      const auto first = ends_.begin() + cluster_.first_device(piece.node);
      first[piece.first_device()] = -never;
      if (last_ends_[piece.node] != running.expected_end) continue;
      last_ends_[piece.node] = std::accumulate(first, first + cluster_.type_of(piece.node).gpus, -never, max_time);
    }
  }

  const Cluster& cluster_;
  TypeId type_;                     ///< The only one that jobs can use.
  std::vector<SimTime> ends_;       ///< By device: the expected end of the piece that begins there.
  std::vector<SimTime> last_ends_;  ///< By node.
};

/// `least-waste`, where the GPU time that a slower model would take counts as waste too.
class LeastWasteBySpeed final : public Placement, private Scorer {
 public:
  LeastWasteBySpeed(const View& view, const Scaling& scaling) : scaling_(scaling), waste_(view), index_(view, *this) {}

 private:
  std::optional<Spot> choose(Search& search) override {
    search_ = &search;
    return index_.best(search);
  }
  double rank_of(const Search& search) override {
    return -speed_on(search.view().cluster().type_id(search.allocation().front().node), search);
  }
  double speed_on(TypeId type, const Search& search) const {
    return scaling_.speed(search.job(), type, search.shape().request.devices());
  }

  void score(const Demand& demand, std::span<ScoredSpot> candidates) const override {
    waste_.score(demand, candidates);
  }
  Price price(const Demand& demand, TypeId type) const override {
    const Price price = waste_.price(demand, type);
    const double of_speed = WasteScore::price_of_speed(demand, speed_on(type, *search_));
    return {price.on_used_node + of_speed, price.on_empty_node + of_speed};
  }

  const Scaling& scaling_;
  const Search* search_ = nullptr;  ///< The one under way.
  WasteScore waste_;
  ScoreIndex index_;
};

/// The type of all nodes that jobs can use, if a node's idle GPUs are all that can keep a job off it.
std::optional<TypeId> type_where_only_idle_gpus_matter(const View& view) {
  std::optional<TypeId> only;
  for (const Shape& shape : view.shapes()) {
    if (!shape.can_run()) continue;
    if (shape.eligible.size() > 1 || (only && *only != shape.eligible.front())) return std::nullopt;
    only = shape.eligible.front();
    const NodeType& type = view.cluster().types()[*only];
    const Request& request = shape.request;
    if (request.gpus == 0 || shape.layouts.front().rest.demand.is_share() ||
        (request.cpus > 0 && type.cpus != unlimited) || (request.memory > 0 && type.memory != unlimited)) {
      return std::nullopt;
    }
  }
  return only;
}

}  // namespace

Part aligned_placement() {
  return {.name = "aligned",
          .summary =
              "gpu-aware's placement: the partly used node that will stay in use longest\n"
              "With GPU shares, limited CPUs or memory, or several types of node, it works as least-waste does, and "
              "prefers faster models.",
          .make = Maker<Placement>([](const View& view, const Options&) -> std::unique_ptr<Placement> {
            const std::optional<TypeId> type = type_where_only_idle_gpus_matter(view);
            if (!is_fill(view) && type) return std::make_unique<Aligned>(view, *type);
            view.setup().tells_nodes_apart = true;
            const Scaling* scaling = view.find<JobSpeeds>() ? view.find<Scaling>() : nullptr;
            if (scaling != nullptr && !is_fill(view)) return std::make_unique<LeastWasteBySpeed>(view, *scaling);
            return std::make_unique<ScoringPlacement<WasteScore>>(view);
          }),
          .tells_nodes_apart = false};
}

}  // namespace farm::policies
