#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <vector>

#include "engine/model/units.hpp"

namespace farm::policies {

/// Some of a cluster's nodes, as bits. Sets that are combined must be of one cluster.
class NodeSet {
 public:
  explicit NodeSet(NodeId nodes) : words_(nodes / 64 + 1) {}

  bool contains(NodeId node) const { return (words_[node >> 6] >> (node & 63) & 1) != 0; }
  void insert(NodeId node) { words_[node >> 6] |= std::uint64_t{1} << (node & 63); }
  void set(NodeId node, bool is_member) {
    std::uint64_t& word = words_[node >> 6];
    word = (word & ~(std::uint64_t{1} << (node & 63))) | std::uint64_t{is_member} << (node & 63);
  }
  void clear() { std::ranges::fill(words_, 0); }
  void remove(const NodeSet& other) {
    for (std::size_t word = 0; word < words_.size(); ++word) words_[word] &= ~other.words_[word];
  }
  void keep_only(const NodeSet& other) {
    for (std::size_t word = 0; word < words_.size(); ++word) words_[word] &= other.words_[word];
  }
  int size() const {
    int count = 0;
    for (const std::uint64_t word : words_) count += std::popcount(word);
    return count;
  }
  /// Whether the two have at least that many members in common.
  bool share(const NodeSet& other, int count) const {
    if (count <= 0) return true;
    return find_shared(other, other, [&](NodeId) { return --count == 0; });
  }

  /// Calls `visit(node)` on the members, lowest first. It may remove that node.
  template <class Visit>
  void for_each(Visit visit) const {
    find_shared(*this, *this, [&](NodeId node) {
      visit(node);
      return false;
    });
  }
  /// Calls `visit(node)` on the members of all three sets, lowest first, until it returns true. Says whether it did.
  template <class Visit>
  bool find_shared(const NodeSet& second, const NodeSet& third, Visit visit) const {
    for (std::size_t word = 0; word < words_.size(); ++word) {
      for (std::uint64_t rest = words_[word] & second.words_[word] & third.words_[word]; rest != 0; rest &= rest - 1) {
        if (visit(static_cast<NodeId>(word * 64) + std::countr_zero(rest))) return true;
      }
    }
    return false;
  }

  /// Calls `visit(first, end)` on the runs of consecutive members, lowest first, until it returns true. Says whether it
  /// did. Only a node of `joined` continues a run.
  template <class Visit>
  bool find_run(const NodeSet& joined, Visit visit) const {
    std::uint64_t carry = 0;
    for (std::size_t word = 0; word < words_.size(); carry = words_[word++] >> 63) {
      const std::uint64_t continuing = (words_[word] << 1 | carry) & joined.words_[word];
      for (std::uint64_t rest = words_[word] & ~continuing; rest != 0; rest &= rest - 1) {
        const NodeId first = static_cast<NodeId>(word * 64) + std::countr_zero(rest);
        NodeId end = first + 1;
        while (contains(end) && joined.contains(end)) ++end;
        if (visit(first, end)) return true;
      }
    }
    return false;
  }

 private:
  std::vector<std::uint64_t> words_;  ///< With room for one more node, at which any run ends.
};

}  // namespace farm::policies
