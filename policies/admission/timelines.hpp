#pragma once

#include <algorithm>
#include <bit>
#include <span>
#include <vector>

#include "engine/kernel/view.hpp"
#include "policies/admission/timeline.hpp"

namespace farm::policies {

/// The timelines of all nodes, with summaries of their holes that spare most searches a look at them.
class Timelines {
 public:
  /// Looks for room for one demand, on one node after another.
  class Finder {
   public:
    Finder(Timelines& all, const Demand& demand, SimTime length)
        : all_(all),
          demand_(demand),
          length_(length),
          grade_(grade_of(demand.gpus())),
          holes_(all.holes_.data() + grade_ * all.timelines_.size()) {}

    /// False if it is plain, in O(1), that the node has no room that starts by `latest`.
    bool may_find(NodeId node, SimTime latest) const { return !holes_[node].rule_out(length_, latest); }
    /// The first start from `from` to `latest`; `never` if there is none.
    SimTime earliest(NodeId node, SimTime from, SimTime latest) const {
      return may_find(node, latest) ? search(node, from, latest) : never;
    }

   private:
    [[gnu::noinline]] SimTime search(NodeId node, SimTime from, SimTime latest) const {
      const Timeline& timeline = all_.timelines_[node];
      if (holes_[node].endless == -never) holes_[node] = timeline.holes(least_of(grade_));
      return may_find(node, latest) ? timeline.earliest(demand_, {length_, from, latest}, all_.scratch_) : never;
    }

    Timelines& all_;
    const Demand& demand_;
    SimTime length_;
    std::size_t grade_;
    Timeline::Holes* holes_;  ///< By node.
  };

  /// All free.
  explicit Timelines(const View& view) : view_(view), holes_(grades * view.cluster().node_count()) {
    bool with_shares = false;
    for (const Shape& shape : view.shapes()) {
      for (const Layout& layout : shape.layouts) with_shares = with_shares || layout.rest.demand.is_share();
    }
    for (const Cluster::Stretch& stretch : view.cluster().stretches()) {
      timelines_.insert(timelines_.end(), stretch.count, Timeline(view.cluster().types()[stretch.type], with_shares));
    }
  }

  const Timeline& operator[](NodeId node) const { return timelines_[node]; }
  Finder finder(const Demand& demand, SimTime length) { return {*this, demand, length}; }

  /// Takes (`sign` -1) or gives (+1) pieces over an interval.
  void change(int sign, std::span<const Piece> pieces, SimTime from, SimTime until) {
    for (const Piece& piece : pieces) {
      for (NodeId node = piece.node; node < piece.node + piece.nodes; ++node) {
        timelines_[node].change(sign, piece, from, until, view_.now());
        for (std::size_t grade = 0; grade < grades; ++grade) holes_[grade * timelines_.size() + node] = {};
      }
    }
  }

 private:
  /// Demands are graded by their GPUs: from 0, from an eighth, and from each doubling of that up to 8.
  static constexpr std::size_t grades = 8;
  static constexpr Milli eighth = one_gpu / 8;
  static std::size_t grade_of(Milli gpus) {
    return std::min<std::size_t>(std::bit_width(static_cast<std::uint64_t>(gpus / eighth)), grades - 1);
  }
  static Milli least_of(std::size_t grade) { return grade == 0 ? 0 : eighth << (grade - 1); }

  View view_;
  std::vector<Timeline> timelines_;
  std::vector<Timeline::Holes> holes_;  ///< By grade and node. A change resets them, and a search fills them in.
  Room scratch_;
};

}  // namespace farm::policies
