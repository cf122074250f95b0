#pragma once

#include <cstdint>
#include <vector>

#include "engine/kernel/view.hpp"

namespace farm::policies {

/// The nodes that are neither empty nor full, by type and by when they last changed. Empty nodes of a type are all
/// alike, so these and one empty node are all that a score can tell apart.
///
/// A change costs O(1), also to a range of whole nodes unless the workload has jobs without GPUs.
class OpenNodes final : private NodeWatcher {
 public:
  static constexpr NodeId none = BitSet::none;
  using Stamp = std::uint64_t;

  /// Must be made with its policy, before any job starts.
  explicit OpenNodes(const View& view);

  /// Takes in the changes to the space. All below is as of the last call.
  void settle();

  /// Rises with every change.
  Stamp now() const { return now_; }
  Stamp changed_at(NodeId node) const { return links_[node].changed_at; }
  int count(TypeId type) const { return lists_[type].count; }
  /// Calls `visit(node)` on a type's open nodes that have changed after `since`; 0 gives them all.
  template <class Visit>
  void for_each(TypeId type, Stamp since, Visit visit) const {
    for (NodeId node = lists_[type].newest; node != none && changed_at(node) > since; node = links_[node].older) {
      visit(node);
    }
  }
  /// The earliest node of a type on which nothing is held, or `none`.
  NodeId first_empty(TypeId type) const {
    return (empty_.empty() ? space_.levels(type).idle_nodes() : empty_[type]).next();
  }

 private:
  struct Link {
    Stamp changed_at = 0;
    NodeId older = none;
    NodeId newer = none;
    bool is_listed = false;
    bool is_pending = false;
  };
  struct List {
    NodeId newest = none;
    int count = 0;
  };

  void nodes_changed(NodeId first, int count) override;
  void unlist(NodeId node, List& list);
  void list_first(NodeId node, List& list);

  const Space& space_;
  std::vector<Link> links_;
  std::vector<List> lists_;
  std::vector<BitSet> empty_;  ///< By type; kept only if a node with idle GPUs need not be empty.
  std::vector<NodeId> pending_;
  Stamp now_ = 0;
};

}  // namespace farm::policies
