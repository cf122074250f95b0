#include <limits>
#include <map>
#include <tuple>

#include "policies/placement/fgd.hpp"
#include "policies/placement/score_index.hpp"
#include "policies/power/with_power.hpp"

namespace farm::policies {
namespace {

/// PWR (Lettich et al., CCGrid 2025): less the rise in a node's watts, if a GPU or a CPU package draws its model's
/// maximum once anything is held on it.
class PwrScore final : public Scorer {
 public:
  PwrScore(const View& view, const Power& power) : space_(view.space()), power_(power) {}

  void score(const Demand& demand, std::span<ScoredSpot> candidates) const override {
    const NodeId node = candidates.front().spot.node;
    const TypeId type = space_.cluster().type_id(node);
    double on_cpus = 0;
    if (const Milli cpus = space_.cluster().types()[type].cpus; cpus != unlimited) {
      const CpuPackage& package = power_.settings().cpu;
      const Milli held = cpus - space_.node(node).cpus;
      const auto woken = static_cast<double>(package.count_for(held + demand.cpus) - package.count_for(held));
      on_cpus = woken * (package.max_watts - package.idle_watts);
    }
    for (ScoredSpot& candidate : candidates) {
      const int woken = candidate.free_share == one_gpu ? demand.devices : 0;
      candidate.score = -(on_cpus + woken * power_.nominal_gpu_span(type));
    }
  }

 private:
  const Space& space_;
  const Power& power_;
};

/// Among a gang's layouts, the one on the most frugal model.
class PwrPlacement : public Placement {
 protected:
  explicit PwrPlacement(const Power& power) : power_(power) {}

 private:
  double rank_of(const Search& search) override {
    return power_.nominal_gpu_span(search.view().cluster().type_id(search.allocation().front().node));
  }

  const Power& power_;
};

class Pwr final : public PwrPlacement {
 public:
  Pwr(const View& view, const Power& power) : PwrPlacement(power), score_(view, power), index_(view, score_) {}

 private:
  std::optional<Spot> choose(Search& search) override { return index_.best(search); }

  PwrScore score_;
  ScoreIndex index_;
};

/// The weighted sum of FGD's score and PWR's, stretched to whole numbers from 0 to 100 over the nodes with room. That
/// stretch ties each sum to all others, so every spot is visited, but only nodes that have changed are scored again.
class PwrFgd final : public PwrPlacement {
 public:
  PwrFgd(const View& view, const Power& power, const Options& options)
      : PwrPlacement(power), pwr_(view, power), fgd_(view, options), weight_(options.number("weight")), open_(view) {}

 private:
  struct Offer {
    Spot spot;
    double pwr;
    double best_pwr_on_node;
    double fgd;
  };

  /// Those for one demand, on open nodes and on one empty node of each type.
  struct Offers {
    std::vector<Offer> list;
    std::size_t on_open_nodes = 0;  ///< These come first.
    OpenNodes::Stamp seen = 0;
  };

  std::optional<Spot> choose(Search& search) override {
    const std::vector<Offer>& offers = offers_for(search);
    double least = std::numeric_limits<double>::infinity();
    double most = -least;
    for (const Offer& offer : offers) {
      least = std::min(least, offer.best_pwr_on_node);
      most = std::max(most, offer.best_pwr_on_node);
    }
    const double stretch = most > least ? 100 / (most - least) : 0;
    std::optional<Spot> best;
    double to_beat = -1;
    for (const Offer& offer : offers) {
      constexpr double margin = 1e-9;  // Keeps the best at 100 whatever the rounding.
      const auto pwr = static_cast<int>(std::max(offer.pwr - least, 0.0) * stretch + margin);
      const double sum = weight_ * pwr + (1 - weight_) * offer.fgd;
      if (sum < to_beat) continue;
      if (best && sum == to_beat && std::tie(offer.spot.node, offer.spot.device) >= std::tie(best->node, best->device))
        continue;
      if (!search.admits(offer.spot)) continue;
      best = offer.spot;
      to_beat = sum;
    }
    return best;
  }

  const std::vector<Offer>& offers_for(const Search& search) {
    // Thousands of demands on thousands of open nodes would otherwise fill the memory.
    constexpr std::size_t most_offers = 2'000'000;
    if (room_for_offers_ > most_offers) {
      offers_.clear();
      room_for_offers_ = 0;
    }
    open_.settle();
    const auto types = search.types();
    Offers& offers = offers_[{search.demand(), {types.begin(), types.end()}}];
    std::vector<Offer>& list = offers.list;
    const std::size_t room_before = list.capacity();
    list.resize(offers.on_open_nodes);
    std::erase_if(list, [&](const Offer& offer) { return open_.changed_at(offer.spot.node) > offers.seen; });
    for (const TypeId type : types) open_.for_each(type, offers.seen, [&](NodeId node) { add(search, node, list); });
    offers.on_open_nodes = list.size();
    offers.seen = open_.now();
    for (const TypeId type : types) {
      if (const NodeId empty = open_.first_empty(type); empty != OpenNodes::none) add(search, empty, list);
    }
    room_for_offers_ += list.capacity() - room_before;
    return list;
  }

  void add(const Search& search, NodeId node, std::vector<Offer>& list) {
    score_node(search, pwr_, node, spots_);
    if (spots_.empty()) return;
    const double best = std::ranges::max(spots_, {}, &ScoredSpot::score).score;
    std::size_t next = list.size();
    for (const ScoredSpot& scored : spots_) list.push_back({scored.spot, scored.score, best, 0});
    fgd_.score(search.demand(), spots_);
    for (const ScoredSpot& scored : spots_) list[next++].fgd = scored.score;
  }

  PwrScore pwr_;
  FgdScore fgd_;
  double weight_;
  OpenNodes open_;
  std::map<std::pair<Demand, std::vector<TypeId>>, Offers> offers_;
  std::size_t room_for_offers_ = 0;
  std::vector<ScoredSpot> spots_;
};

}  // namespace

Part pwr_placement() {
  return power_placement(
      "pwr", "The place that wakes the fewest watts of idle GPUs and CPUs (Lettich et al., 2025)",
      [](const View& view, const Power& power, const Options&) { return std::make_unique<Pwr>(view, power); });
}

Part pwr_fgd_placement() {
  return power_placement(
      "pwr-fgd", "Trades power against fragmentation, by a weighted sum of the scores of pwr and fgd",
      [](const View& view, const Power& power, const Options& options) {
        return std::make_unique<PwrFgd>(view, power, options);
      },
      {{.name = "weight", .preset = 0.1, .meaning = "The weight of pwr; fgd has the rest", .most = 1},
       FgdScore::popularity_option()});
}

}  // namespace farm::policies
