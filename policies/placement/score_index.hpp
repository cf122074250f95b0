#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "policies/api/parts.hpp"
#include "policies/placement/open_nodes.hpp"
#include "policies/placement/scorer.hpp"

namespace farm::policies {

/// Scores the spots of a node that hold the search's next piece, admitted or not, into `candidates`.
void score_node(const Search& search, const Scorer& scorer, NodeId node, std::vector<ScoredSpot>& candidates);

/// Finds the spot with the highest score without visiting every node.
///
/// Each distinct demand keeps a heap of the open nodes that hold it. When the demand comes again, only the nodes that
/// have changed since are scored, and their old entries are dropped as they surface.
class ScoreIndex {
 public:
  /// Must be made with its policy, before any job starts. The scorer outlives it.
  ScoreIndex(const View& view, const Scorer& scorer);

  /// The admitted spot with the highest score, less its price, for the search's next piece. Ties go to the earliest
  /// node.
  std::optional<Spot> best(Search& search);

 private:
  struct Entry {
    double score;
    NodeId node;
    std::uint32_t stamp;  ///< The low bits of the node's, when it was scored.

    /// Whether this is the worse.
    bool operator<(const Entry& other) const { return score != other.score ? score < other.score : node > other.node; }
  };

  /// The nodes of one type, for one demand.
  struct Ranking {
    std::vector<Entry> heap;
    OpenNodes::Stamp seen = 0;
    std::optional<double> on_empty_node;
    Scorer::Price price;
    bool is_empty_node_refused = false;
  };
  using Rankings = std::vector<Ranking>;  ///< By type.

  struct Leader {
    Entry entry;  ///< Less the price.
    double price = 0;
    Ranking* ranking = nullptr;
    bool is_empty_node = false;
  };

  void forget();
  Rankings& rankings_for(const Search& search);
  void catch_up(const Search& search, TypeId type, Ranking& ranking);
  Leader leader(const Search& search, Rankings& rankings);
  void set_aside(const Leader& leader);
  void restore_set_aside();
  std::optional<double> top_score(const Search& search, NodeId node);
  std::optional<ScoredSpot> best_admitted(Search& search, NodeId node);
  bool is_stale(const Entry& entry) const {
    return entry.stamp != static_cast<std::uint32_t>(open_.changed_at(entry.node));
  }

  const Scorer& scorer_;
  OpenNodes open_;
  bool counts_cpus_ = false;
  bool counts_memory_ = false;
  std::map<Demand, Rankings> by_demand_;
  std::vector<std::vector<std::pair<Demand, Rankings*>>> by_shape_;  ///< Saves searching the map.
  std::size_t room_for_entries_ = 0;                                 ///< In all heaps.
  std::vector<Leader> set_aside_;
  std::vector<ScoredSpot> candidates_;
};

/// The placement that takes the highest score of a `Score`, which is made from the view and the arguments.
template <class Score>
class ScoringPlacement final : public Placement {
 public:
  template <class... Arguments>
  requires std::is_constructible_v<Score, const View&, const Arguments&...>
  explicit ScoringPlacement(const View& view, const Arguments&... arguments)
      : score_(view, arguments...), index_(view, score_) {}

 private:
  std::optional<Spot> choose(Search& search) override { return index_.best(search); }

  Score score_;
  ScoreIndex index_;
};

}  // namespace farm::policies
