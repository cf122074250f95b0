#include <cmath>
#include <map>
#include <numeric>

#include "engine/effects/hardware/topology.hpp"
#include "policies/power/spot_finder.hpp"
#include "policies/power/with_power.hpp"

namespace farm::policies {
namespace {

/// The centres that Lloyd's k-means finds among sorted values, starting from their quantiles.
std::vector<double> bin_centres(const std::vector<double>& sorted, std::int64_t bins) {
  constexpr int most_rounds = 100;
  std::vector<double> centres;
  centres.reserve(bins);
  for (std::int64_t bin = 0; bin < bins; ++bin)
    centres.push_back(sorted[(2 * bin + 1) * std::ssize(sorted) / (2 * bins)]);
  std::vector<double> last;
  for (int round = 0; round < most_rounds && centres != last; ++round) {
    last = std::exchange(centres, {});
    auto from = sorted.begin();
    for (std::size_t bin = 0; bin < last.size(); ++bin) {
      const auto to =
          bin + 1 == last.size() ? sorted.end() : std::upper_bound(from, sorted.end(), (last[bin] + last[bin + 1]) / 2);
      if (to != from) centres.push_back(std::accumulate(from, to, 0.0) / static_cast<double>(to - from));
      from = to;
    }
  }
  return centres;
}

/// Each time as the centre of its bin. Those more than three deviations from the mean keep their own.
std::vector<double> binned_times(std::vector<double> times, std::int64_t bins) {
  if (bins == 0) return std::vector(times.size(), 1.0);
  const auto count = static_cast<double>(times.size());
  const double mean = std::accumulate(times.begin(), times.end(), 0.0) / count;
  double variance = 0;
  for (const double time : times) variance += (time - mean) * (time - mean) / count;
  const auto is_outlier = [&](double time) { return (time - mean) * (time - mean) > 9 * variance; };
  std::vector<double> usual = times;
  std::erase_if(usual, is_outlier);
  std::ranges::sort(usual);
  const std::vector<double> centres = bin_centres(usual, bins);
  for (double& time : times) {
    if (!is_outlier(time))
      time = std::ranges::min(centres, {}, [time](double centre) { return std::abs(centre - time); });
  }
  return times;
}

std::vector<double> predicted_times(const View& view, const Power& power) {
  const std::vector<double>& times = power.predicted().times;
  return times.empty() ? std::vector(view.cluster().device_count(), 1.0) : times;
}

/// Gives a job the GPUs whose slowest is fastest: on its usual layout, or spread over any nodes if that is faster.
/// After PM-First and PAL (Jain et al., SC 2024).
class SpeedRanking final : public Placement {
 public:
  /// Spreading counts as free without a `topology`.
  SpeedRanking(const View& view, const Power& power, std::vector<double> times, const Topology* topology)
      : cluster_(view.cluster()), power_(power), topology_(topology), times_(std::move(times)) {
    for (NodeId node = 0; node < cluster_.node_count(); ++node) {
      const int gpus = std::min(cluster_.type_of(node).gpus, devices_per_bank);
      for (int device = 0; device < gpus; ++device) by_time_.push_back({node, device});
    }
    std::stable_sort(by_time_.begin(), by_time_.end(), [&](const Spot& one, const Spot& other) {
      return time_of(one.node, one.device) < time_of(other.node, other.device);
    });
  }

  bool spreads_jobs() const override { return true; }

  bool place(Search& search) override {
    const Shape& shape = search.shape();
    if (shape.gpus() > search.space().free_gpus()) return false;
    const bool has_layout = search.space().fits(shape) && Placement::place(search);
    if (shape.request.workers > 0 || shape.gpus() <= one_gpu) return has_layout;
    const double laid_out_time = has_layout ? rank_of(search) : 0;
    laid_out_ = search.allocation();
    search.restart();
    if (spread(search, shape) && (!has_layout || is_spread_faster(search, laid_out_time))) return true;
    search.restart(laid_out_);
    return has_layout;
  }

 private:
  std::optional<Spot> choose(Search& search) override {
    return finder_.cheapest(
        search, [&](DeviceId device) { return times_[device]; },
        [&](const CostedSpot& costed) {
          return std::tuple(costed.worst, search.space().node(costed.spot.node).gpus, costed.free_share);
        });
  }

  bool choose_whole_nodes(Search& search, int count) override {
    return finder_.add_cheapest_nodes(search, count, [&](NodeId node) {
      const auto first = times_.begin() + cluster_.first_device(node);
      return *std::max_element(first, first + cluster_.type_of(node).gpus);
    });
  }

  /// The time of the slowest GPU.
  double rank_of(const Search& search) override {
    double slowest = 0;
    for (const Piece& piece : search.allocation()) {
      piece.for_each_device([&](NodeId node, int device) { slowest = std::max(slowest, time_of(node, device)); });
    }
    return slowest;
  }

  bool is_spread_faster(const Search& search, double laid_out_time) {
    const double spread_time = rank_of(search);
    if (topology_ == nullptr) return spread_time < laid_out_time;
    const auto job_time = [&](double time, const Allocation& allocation) {
      return (1 + power_.profile_of(search.job()).sensitivity * (time - 1)) *
             topology_->slowdown_of(search.job(), search.shape(), allocation);
    };
    return job_time(spread_time, search.allocation()) < job_time(laid_out_time, laid_out_);
  }

  /// Takes the fastest idle GPUs of one cluster, each with its part of the job's CPUs and memory.
  bool spread(Search& search, const Shape& shape) {
    const Space& space = search.space();
    const auto part_for = [&](std::uint64_t devices) {
      return part_of(shape.request, std::popcount(devices) * one_gpu, shape.gpus());
    };
    std::map<NodeId, std::uint64_t> chosen;
    Milli missing = shape.gpus();
    for (auto next = by_time_.begin(); missing > 0 && next != by_time_.end(); ++next) {
      const std::uint64_t bit = std::uint64_t{1} << next->device;
      if ((space.idle_devices(next->node) & bit) == 0 || !may_join(next->node, chosen, shape)) continue;
      const auto known = chosen.find(next->node);
      const std::uint64_t devices = bit | (known == chosen.end() ? 0 : known->second);
      if (!space.holds(next->node, part_for(devices))) continue;
      chosen[next->node] = devices;
      missing -= one_gpu;
    }
    if (missing > 0) return false;
    for (const auto& [node, devices] : chosen) {
      piece_.demand = part_for(devices);
      search.turn_to(piece_);
      const Spot spot{.node = node, .devices = devices};
      if (!search.admits(spot)) return false;
      search.add(spot);
    }
    return true;
  }

  bool may_join(NodeId node, const std::map<NodeId, std::uint64_t>& chosen, const Shape& shape) const {
    return std::ranges::binary_search(shape.eligible, cluster_.type_id(node)) &&
           (chosen.empty() || cluster_.type_of(node).cluster == cluster_.type_of(chosen.begin()->first).cluster);
  }

  double time_of(NodeId node, int device) const { return times_[cluster_.first_device(node) + device]; }

  const Cluster& cluster_;
  const Power& power_;
  const Topology* topology_;
  std::vector<double> times_;  ///< By device.
  std::vector<Spot> by_time_;
  SpotFinder finder_;
  Allocation laid_out_;
  Pieces piece_;
};

}  // namespace

Part pm_first_placement() {
  return power_placement("pm-first", "The fastest free GPUs, on however many nodes (after Jain et al., 2024)",
                         [](const View& view, const Power& power, const Options&) {
                           return std::make_unique<SpeedRanking>(view, power, predicted_times(view, power), nullptr);
                         });
}

Part pal_placement() {
  return power_placement(
      "pal",
      "As pm-first, but spreads a job over nodes only if that pays (after Jain et al., 2024)\n"
      "It weighs the faster GPUs against cluster.topology.across_nodes, and also spreads a job that fits no other way.",
      [](const View& view, const Power& power, const Options& options) {
        return std::make_unique<SpeedRanking>(
            view, power, binned_times(predicted_times(view, power), options.count("bins")), view.find<Topology>());
      },
      {{.name = "bins",
        .preset = std::int64_t{4},
        .meaning = "How many classes of speed the GPUs are sorted into, apart from outliers. With 0 it ignores speed, "
                   "and packs when it can",
        .most = 100}});
}

}  // namespace farm::policies
