#pragma once

#include <vector>

#include "engine/model/bit_set.hpp"
#include "engine/model/units.hpp"

namespace farm {

/// The nodes of one type by their level, which counts free GPU capacity in fixed steps. At the top level all of a
/// node's GPUs are idle. A level's set is made when first used.
class LevelIndex {
 public:
  LevelIndex(int top, NodeId node_count)
      : top_(top), node_count_(node_count), idle_{BitSet(node_count), 0}, places_(top, unused), occupied_(top + 1) {}

  int top() const { return top_; }
  /// The levels that have nodes.
  const BitSet& occupied() const { return occupied_; }
  /// The nodes of an occupied level.
  const BitSet& nodes_at(int level) const { return level == top_ ? idle_.nodes : lower_[places_[level]].nodes; }
  const BitSet& idle_nodes() const { return idle_.nodes; }
  int idle_count() const { return idle_.count; }

  void insert(int level, NodeId node) {
    if (level != top_ && places_[level] == unused) make_level(level);
    Level& entry = at(level);
    entry.nodes.insert(node);
    ++entry.count;
    occupied_.insert(level);
  }

  void erase(int level, NodeId node) {
    Level& entry = at(level);
    entry.nodes.erase(node);
    occupied_.erase_if(--entry.count == 0, level);
  }

  /// Puts a range on the top level. Says whether none of it was there.
  bool insert_idle(NodeId first, int count) { return count_idle(count) && idle_.nodes.insert_range(first, count); }

  /// Takes a range off the top level. Says whether all of it was there.
  bool erase_idle(NodeId first, int count) { return count_idle(-count) && idle_.nodes.erase_range(first, count); }

 private:
  static constexpr int unused = -1;

  struct Level {
    BitSet nodes;
    int count;
  };

  [[gnu::noinline]] void make_level(int level) {
    places_[level] = static_cast<int>(lower_.size());
    lower_.push_back({BitSet(node_count_), 0});
  }
  /// Says whether there were enough.
  bool count_idle(int change) {
    occupied_.insert(top_);
    occupied_.erase_if((idle_.count += change) == 0, top_);
    return idle_.count >= 0;
  }
  Level& at(int level) { return level == top_ ? idle_ : lower_[places_[level]]; }

  int top_;
  NodeId node_count_;
  Level idle_;
  std::vector<int> places_;  ///< Of the lower levels, in `lower_`.
  std::vector<Level> lower_;
  BitSet occupied_;
};

}  // namespace farm
