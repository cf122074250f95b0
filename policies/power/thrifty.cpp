#include "engine/effects/power/energy_bound.hpp"
#include "policies/power/spot_finder.hpp"
#include "policies/power/watts_forecast.hpp"
#include "policies/power/with_power.hpp"

namespace farm::policies {
namespace {

/// What taking a GPU costs the other jobs: the watts that they would have saved on it.
///
/// Were the running jobs matched to the ladder, hungriest first, each profile would fill one band of it. The rent makes
/// every profile find its own band the cheapest, so a light job leaves frugal GPUs to the hungry ones to come.
class Rent {
 public:
  explicit Rent(WattsLadder ladder) : ladder_(std::move(ladder)) {}

  void update(const IntensitySteps& held, double weight) {
    edges_.clear();
    held.for_each([&](double gpus, double drop) { edges_.push_back({ladder_.watts_at(gpus), weight * drop}); });
  }

  double of(double span) const {
    double rent = 0;
    for (const Edge& edge : edges_) rent += edge.drop * std::max(edge.span - span, 0.0);
    return rent;
  }

 private:
  struct Edge {
    double span;
    double drop;
  };

  WattsLadder ladder_;
  std::vector<Edge> edges_;
};

WattsLadder node_ladder(const Cluster& cluster, const std::vector<double>& spans) {
  std::vector<WattsLadder::Rung> rungs;
  for (NodeId node = 0; node < cluster.node_count(); ++node) {
    if (const int gpus = cluster.type_of(node).gpus; gpus > 0) rungs.push_back({spans[node], 1.0 * gpus});
  }
  return WattsLadder(std::move(rungs));
}

/// Each job takes the least watts plus rent, and pays for the GPUs that it leaves over on its node.
class Thrifty final : public Placement, private Listener {
 public:
  Thrifty(const View& view, const Power& power, const Options& options)
      : view_(view),
        power_(power),
        forecast_(view.cluster(), power, {}),
        rent_weight_(options.number("rent")),
        packing_(options.number("packing")),
        node_spans_(WattsForecast(view.cluster(), power, {.cpu = 0}).per_gpu_of_nodes({.gpu_intensity = 1})),
        held_(power.profiles()),
        device_rent_(gpu_ladder(power.predicted())),
        node_rent_(node_ladder(view.cluster(), node_spans_)) {
    view.listen(*this);
  }

  bool place(Search& search) override {
    count(search.job(), search.shape().gpus());
    device_rent_.update(held_, rent_weight_);
    node_rent_.update(held_, rent_weight_);
    count(search.job(), -search.shape().gpus());
    return Placement::place(search);
  }

 private:
  void on_start(const Running& running) override { count(running.job, running.gpus); }
  void on_stop(const Running& running, StopReason /*reason*/) override { count(running.job, -running.gpus); }
  void count(JobId job, Milli gpus) { held_.add(power_.profile_id(job), gpus); }

  std::optional<Spot> choose(Search& search) override {
    const JobProfile& profile = power_.profile_of(search.job());
    const Demand& demand = search.demand();
    const auto device_cost = [&](DeviceId device) {
      return forecast_.on_gpu(device, profile) + device_rent_.of(power_.predicted().gpu_spans[device]);
    };
    return finder_.cheapest(search, device_cost, [&](const CostedSpot& costed) {
      const NodeId node = costed.spot.node;
      const NodeType& type = view_.cluster().type_of(node);
      if (demand.devices > 0 && demand.gpus() == type.capacity()) return whole_node_cost(node, demand, profile);
      const FreeNode& free = search.space().node(node);
      const double left = to_gpus(free.gpus - demand.gpus() + (demand.is_share() ? costed.free_share : 0));
      const double opening = free.idle == type.gpus ? node_rent_.of(node_spans_[node]) : 0;
      return costed.total * to_gpus(demand.share) + forecast_.on_cpus(node, demand, profile) +
             left * (opening + packing_ * power_.nominal_gpu_span(view_.cluster().type_id(node)));
    });
  }

  bool choose_whole_nodes(Search& search, int count) override {
    const JobProfile& profile = power_.profile_of(search.job());
    return finder_.add_cheapest_nodes(search, count,
                                      [&](NodeId node) { return whole_node_cost(node, search.demand(), profile); });
  }

  double rank_of(const Search& search) override { return forecast_.on_allocation(search); }

  double whole_node_cost(NodeId node, const Demand& demand, const JobProfile& profile) const {
    return forecast_.on_node(node, demand, profile) + demand.devices * node_rent_.of(node_spans_[node]);
  }

  View view_;
  const Power& power_;
  WattsForecast forecast_;
  double rent_weight_;
  double packing_;
  std::vector<double> node_spans_;  ///< The mean of each node's GPUs.
  IntensitySteps held_;
  Rent device_rent_;
  Rent node_rent_;
  SpotFinder finder_;
};

}  // namespace

Part thrifty_placement() {
  return power_placement(
      "thrifty",
      "farm's own: saves the most efficient GPUs for the jobs that draw most\n"
      "A GPU costs its watts plus a rent, which is what hungrier jobs would save on it. A charge for the GPUs left "
      "free on a node keeps small jobs packed.",
      [](const View& view, const Power& power, const Options& options) {
        return std::make_unique<Thrifty>(view, power, options);
      },
      {{.name = "rent",
        .preset = 0.8,
        .meaning = "The share of what other jobs would save on a GPU that is charged for taking it",
        .most = 1},
       {.name = "packing",
        .preset = 0.02,
        .meaning = "The charge for each GPU left free on the job's node, as a share of a GPU's watts",
        .most = 1000}});
}

}  // namespace farm::policies
