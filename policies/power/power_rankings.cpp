#include <tuple>

#include "policies/power/ranked_nodes.hpp"
#include "policies/power/spot_finder.hpp"
#include "policies/power/watts_forecast.hpp"
#include "policies/power/with_power.hpp"

namespace farm::policies {
namespace {

/// First-fit with the nodes, and the GPUs of each, renumbered by rising watts. Equal nodes differ only in their
/// numbers, so on them every job starts just when it would under first-fit.
class NodeRanking final : public Placement {
 public:
  NodeRanking(const View& view, const Power& power, WattsForecast::Weights weights)
      : usual_(power.profiles().front()),
        forecast_(view.cluster(), power, weights),
        ranked_(view, forecast_.per_gpu_of_nodes(usual_)) {}

 private:
  std::optional<Spot> choose(Search& search) override {
    std::optional<Spot> best;
    for (const TypeId type : search.types()) {
      bool is_empty_refused = false;
      ranked_.find(type, search.demand(), [&](NodeId node) {
        if (best && keyed(best->node) < keyed(node)) return true;
        const Space& space = search.space();
        const bool is_empty = space.idle_means_empty() && space.node(node).idle == space.cluster().types()[type].gpus;
        if (is_empty && is_empty_refused) return false;
        const std::optional<Spot> spot = spot_on(search, node);
        is_empty_refused = is_empty_refused || is_empty;
        if (spot) best = spot;
        return spot.has_value();
      });
    }
    return best;
  }

  bool choose_whole_nodes(Search& search, int count) override {
    nodes_.clear();
    for (const TypeId type : search.types()) {
      int wanted = search.space().idle_means_empty() ? count : most_nodes;
      ranked_.find(type, search.demand(), [&](NodeId node) {
        nodes_.push_back(keyed(node));
        return --wanted == 0;
      });
    }
    if (search.types().size() > 1) std::sort(nodes_.begin(), nodes_.end());
    return add_first_nodes(search, count, nodes_);
  }

  double rank_of(const Search& search) override { return ranked_.key(search.allocation().front().node); }

  /// A share goes to the tightest device, and then to the most frugal.
  std::optional<Spot> spot_on(Search& search, NodeId node) {
    if (search.demand().gpus() == search.space().cluster().type_of(node).capacity()) {
      return search.admits({node}) ? std::optional(Spot{node}) : std::nullopt;
    }
    const auto order = [](const CostedSpot& one) { return std::tuple(one.free_share, one.total, one.spot.device); };
    std::optional<CostedSpot> best;
    finder_.for_each_on(
        search, node, [&](DeviceId device) { return forecast_.on_gpu(device, usual_); },
        [&](const CostedSpot& costed) {
          if ((!best || order(costed) < order(*best)) && search.admits(costed.spot)) best = costed;
        });
    return best ? std::optional(best->spot) : std::nullopt;
  }

  KeyedNode keyed(NodeId node) const { return {ranked_.key(node), node}; }

  const JobProfile& usual_;
  WattsForecast forecast_;
  RankedNodes ranked_;
  SpotFinder finder_;
  std::vector<KeyedNode> nodes_;
};

/// The free CPUs and GPUs on which this very job adds the fewest watts, wherever they are.
class DeviceRanking final : public Placement {
 public:
  DeviceRanking(const View& view, const Power& power, WattsForecast::Weights weights)
      : power_(power), forecast_(view.cluster(), power, weights) {}

 private:
  std::optional<Spot> choose(Search& search) override {
    const JobProfile& profile = power_.profile_of(search.job());
    const Demand& demand = search.demand();
    return finder_.cheapest(
        search, [&](DeviceId device) { return forecast_.on_gpu(device, profile); },
        [&](const CostedSpot& costed) {
          return costed.total * to_gpus(demand.share) + forecast_.on_cpus(costed.spot.node, demand, profile);
        });
  }

  bool choose_whole_nodes(Search& search, int count) override {
    const JobProfile& profile = power_.profile_of(search.job());
    return finder_.add_cheapest_nodes(search, count,
                                      [&](NodeId node) { return forecast_.on_node(node, search.demand(), profile); });
  }

  double rank_of(const Search& search) override { return forecast_.on_allocation(search); }

  const Power& power_;
  WattsForecast forecast_;
  SpotFinder finder_;
};

Part ranking_part(std::string_view name, std::string_view summary, WattsForecast::Weights weights) {
  const auto make = [weights](const View& view, const Power& power,
                              const Options& options) -> std::unique_ptr<Placement> {
    if (options.word("ranks") == "nodes") return std::make_unique<NodeRanking>(view, power, weights);
    return std::make_unique<DeviceRanking>(view, power, weights);
  };
  return power_placement(
      name, summary, make,
      {{.name = "ranks",
        .preset = std::string("nodes"),
        .meaning = "nodes sorts the nodes once, and then packs as first-fit does. devices gives each job the best free "
                   "GPUs anywhere, which scatters small jobs and can delay large ones",
        .words = {"nodes", "devices"}}});
}

}  // namespace

Part cpu_power_placement() {
  return ranking_part("cpu-power", "The nodes whose CPUs draw the least power", {.cpu = 1, .gpu = 0});
}

Part gpu_power_placement() {
  return ranking_part("gpu-power", "The nodes whose GPUs draw the least power", {.cpu = 0, .gpu = 1});
}

Part cpu_gpu_power_placement() {
  return ranking_part("cpu-gpu-power", "The nodes whose CPUs and GPUs together draw the least power",
                      {.cpu = 1, .gpu = 1});
}

Part worst_power_placement() {
  return ranking_part("worst-power", "The nodes that draw the most power, to show what bad luck can cost",
                      {.cpu = -1, .gpu = -1});
}

}  // namespace farm::policies
