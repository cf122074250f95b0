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
  explicit NodeSet(NodeId nodes) : words_((nodes + 63) / 64) {}

  bool contains(NodeId node) const { return (words_[node >> 6] >> (node & 63) & 1) != 0; }
  void set(NodeId node, bool is_member) {
    std::uint64_t& word = words_[node >> 6];
    word = (word & ~(std::uint64_t{1} << (node & 63))) | std::uint64_t{is_member} << (node & 63);
  }
  void remove(const NodeSet& other) {
    for (std::size_t word = 0; word < words_.size(); ++word) words_[word] &= ~other.words_[word];
  }
  void keep_only(const NodeSet& other) {
    for (std::size_t word = 0; word < words_.size(); ++word) words_[word] &= other.words_[word];
  }
  int count_shared(const NodeSet& other) const {
    int count = 0;
    for (std::size_t word = 0; word < words_.size(); ++word) count += std::popcount(words_[word] & other.words_[word]);
    return count;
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

 private:
  std::vector<std::uint64_t> words_;
};

}  // namespace farm::policies
