#include <algorithm>
#include <utility>
#include <vector>

#include "engine/effects/hardware/topology.hpp"
#include "policies/api/parts.hpp"
#include "policies/api/registry.hpp"

namespace farm::policies {
namespace {

/// The free GPU capacity of each rack, or of each switch group.
struct DomainRoom {
  DomainRoom(const Domains& of, const Cluster& cluster) : domains(of), free(of.count()) {
    for (const auto& stretch : cluster.stretches()) {
      add(stretch.first, stretch.count, cluster.types()[stretch.type].capacity());
    }
  }

  void add(NodeId first, int nodes, Milli on_each) {
    const NodeId end = first + nodes;
    for (int domain = domains.of(first); first < end; first = domains.end(domain++)) {
      free[domain] += on_each * (std::min(end, domains.end(domain)) - first);
    }
  }

  const Domains& domains;
  std::vector<Milli> free;
};

// Filling the tightest rack that holds a gang keeps whole racks free for larger ones.
class Compact final : public Placement, private Listener {
 public:
  explicit Compact(const View& view) {
    const auto* topology = view.find<Topology>();
    if (topology == nullptr) return;
    for (const Domains* domains : {&topology->racks(), &topology->groups()}) {
      if (domains->count() > 1) levels_.emplace_back(*domains, view.cluster());
    }
    view.listen(*this);
  }

  bool place(Search& search) override {
    if (!Placement::place(search)) return false;
    if (search.allocation().size() == 1 && search.allocation().front().nodes == 1) return true;
    anywhere_ = search.allocation();
    search.restart();
    const auto in_level = [&](const DomainRoom& level) { return place_in_tightest(search, level); };
    if (!place_on_one_node(search) && !std::ranges::any_of(levels_, in_level)) search.restart(anywhere_);
    return true;
  }

 private:
  void on_start(const Running& running) override { count(running.allocation, -1); }
  void on_stop(const Running& running, StopReason /*reason*/) override { count(running.allocation, 1); }
  void on_withdraw(const Piece& piece) override { count({&piece, 1}, -1); }
  void on_restore(const Piece& piece) override { count({&piece, 1}, 1); }

  void count(std::span<const Piece> pieces, int sign) {
    for (DomainRoom& level : levels_) {
      for (const Piece& piece : pieces)
        level.add(piece.node, piece.nodes, Milli{sign} * piece.device_count * piece.share);
    }
  }

  bool place_on_one_node(Search& search) {
    const Shape& shape = search.shape();
    for (const Layout& layout : shape.layouts) {
      if (layout.whole.count > 0) continue;
      const auto takes_all = [&](NodeId node) {
        return search.space().room(node, layout.rest.demand) >= layout.rest.count &&
               place_within(search, node, node + 1);
      };
      for (const TypeId type : layout.rest.types) {
        if (search.space().find_node(type, shape.gpus(), takes_all)) return true;
      }
    }
    return false;
  }

  bool place_in_tightest(Search& search, const DomainRoom& level) {
    const Milli gpus = search.shape().gpus();
    candidates_.clear();
    for (int domain = 0; domain < level.domains.count(); ++domain) {
      if (level.free[domain] >= gpus) candidates_.emplace_back(level.free[domain], domain);
    }
    std::sort(candidates_.begin(), candidates_.end());
    return std::ranges::any_of(candidates_, [&](const auto& candidate) {
      return place_within(search, level.domains.first(candidate.second), level.domains.end(candidate.second));
    });
  }

  bool place_within(Search& search, NodeId first, NodeId end) {
    first_ = first;
    end_ = end;
    const bool placed = Placement::place(search);
    first_ = 0;
    end_ = most_nodes;
    return placed;
  }

  bool choose_whole_nodes(Search& search, int count) override {
    const auto is_inside = [&](const Piece& piece) { return piece.node >= first_ && piece.node + piece.nodes <= end_; };
    return search.add_idle_nodes(count, first_) && std::ranges::all_of(search.allocation(), is_inside);
  }

  std::optional<Spot> choose(Search& search) override {
    if (end_ == most_nodes && first_ == 0) return best_fit(search);
    std::optional<Spot> best;
    for (NodeId node = first_; node < end_; ++node) {
      if (best && search.space().node(node).gpus >= search.space().node(best->node).gpus) continue;
      if (std::ranges::count(search.types(), search.view().cluster().type_id(node)) == 0) continue;
      if (const auto spot = search.spot_on(node)) best = spot;
    }
    return best;
  }

  std::vector<DomainRoom> levels_;
  NodeId first_ = 0;  ///< The nodes that the search is held to.
  NodeId end_ = most_nodes;
  Allocation anywhere_;
  std::vector<std::pair<Milli, int>> candidates_;
};

}  // namespace

Part compact_placement() {
  return {"compact",
          "As best-fit, but a job of several nodes stays within one rack or switch group if it can\n"
          "It takes the fullest node, rack or group of cluster.topology that holds all of the job. It never makes a "
          "job wait for a closer place.",
          maker<Placement, Compact>()};
}

}  // namespace farm::policies
