#pragma once

#include <vector>

#include "engine/kernel/view.hpp"

namespace farm::policies {

/// The nodes of each type in a fixed order, indexed by roughly how much is free on them. A change costs a few steps for
/// each of its nodes.
class RankedNodes final : private NodeWatcher {
 public:
  /// Lowest key first, and then lowest number. Must be made with its policy, before any job starts.
  RankedNodes(const View& view, std::vector<double> keys);

  double key(NodeId node) const { return keys_[node]; }

  /// Calls `visit(node)` on a type's nodes that hold the demand, in order, until it returns true.
  template <class Visit>
  void find(TypeId type, const Demand& demand, Visit visit) const {
    const Ranking& ranking = rankings_[type];
    const BitSet& ranks = ranking.at_least[grade_of(demand.gpus(), demand.is_share() ? 0 : demand.devices)];
    for (int rank = ranks.next(); rank != BitSet::none; rank = ranks.next(rank + 1)) {
      if (space_.holds(ranking.nodes[rank], demand) && visit(ranking.nodes[rank])) return;
    }
  }

 private:
  struct Ranking {
    std::vector<NodeId> nodes;
    std::vector<BitSet> at_least;  ///< By grade: the ranks of the nodes that have it or a higher one.
  };
  struct Priority {
    int rank = 0;
    int grade = -1;
  };

  /// 0 with nothing free, 1 with only shares free, and one more for each doubling of the idle devices.
  static int grade_of(Milli gpus, int idle) {
    return gpus == 0 ? 0 : 1 + static_cast<int>(std::bit_width(static_cast<unsigned>(idle)));
  }
  void nodes_changed(NodeId first, int count) override;
  void regrade(NodeId node);

  const Space& space_;
  std::vector<double> keys_;
  std::vector<Ranking> rankings_;    ///< By type.
  std::vector<Priority> standings_;  ///< By node.
};

}  // namespace farm::policies
