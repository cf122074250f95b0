#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "engine/model/bit_set.hpp"
#include "engine/model/shape.hpp"
#include "engine/model/units.hpp"

// What lets a Space find room without looking at every node.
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

/// Remembers when each shape last found no room, and which nodes have gained capacity lately. A shape that was refused
/// can only have come to fit through those nodes, so a long queue of unlike jobs need not search the cluster anew.
class Refusals {
 public:
  explicit Refusals(std::span<const Shape> shapes) : shapes_(shapes) {}

  void note_gain(NodeId first, int count) {
    if (count > remembered) {
      gains_ += remembered + 1;
      return;
    }
    for (NodeId node = first; node < first + count; ++node) gained_[gains_++ % remembered] = node;
  }

  /// Gives `search()`, which says whether the shape fits, and spares it where it can. `helps(node)` says whether the
  /// node has room for a piece of the shape.
  template <class Helps, class Search>
  bool fits(const Shape& shape, Helps helps, Search search) {
    const std::less<> precedes;
    if (precedes(&shape, shapes_.data()) || !precedes(&shape, shapes_.data() + shapes_.size())) return search();
    if (refused_at_.empty()) refused_at_.resize(shapes_.size());
    std::uint64_t& refused_at = refused_at_[&shape - shapes_.data()];
    bool fits = false;
    if (gains_ - refused_at > remembered) {
      fits = search();
    } else {
      std::uint64_t gain = refused_at;
      while (gain < gains_ && !helps(gained_[gain % remembered])) ++gain;
      fits = gain < gains_ && (shape.layouts.back().piece_count() == 1 || search());
    }
    if (!fits) refused_at = gains_;
    return fits;
  }

 private:
  static constexpr int remembered = 32;

  std::span<const Shape> shapes_;
  std::array<NodeId, remembered> gained_{};  ///< A ring.
  std::uint64_t gains_ = remembered + 1;     ///< So that 0 is too long ago.
  std::vector<std::uint64_t> refused_at_;    ///< By shape, in gains; made when first needed.
};

}  // namespace farm
