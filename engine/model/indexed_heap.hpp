#pragma once

#include <algorithm>
#include <bit>
#include <utility>
#include <vector>

#include "engine/model/units.hpp"

namespace farm {

/// Small non-negative ids by time, earliest first. Any id can be removed; every change is O(log of the largest id).
///
/// It is a tournament tree with a leaf for each id. A change climbs only as far as its id wins, along a path that is
/// known in advance, which makes it more than twice as quick as sifting.
class IndexedHeap {
 public:
  struct Entry {
    SimTime time;
    int id;
  };

  bool empty() const { return times_[1] == absent; }
  Entry top() const { return {SimTime{times_[1]}, ids_[1]}; }
  SimTime earliest() const { return min_time(SimTime{times_[1]}, never); }
  bool contains(int id) const { return std::size_t(id) < leaves_ && times_[leaves_ + id] != absent; }

  /// Adds an id, or moves one that is there. The time is within `never` either way.
  void push(int id, SimTime time) {
    if (std::size_t(id) >= leaves_) grow(id);
    if (contains(id)) erase(id);
    for (std::size_t node = leaves_ + id; time.count() < times_[node]; node /= 2) {
      times_[node] = time.count();
      ids_[node] = id;
    }
  }

  void erase(int id) {
    std::int64_t* const times = times_.data();
    int* const ids = ids_.data();
    std::int64_t time = absent;
    int winner = nobody;
    for (std::size_t node = leaves_ + id; ids[node] == id; node /= 2) {
      times[node] = time;
      ids[node] = winner;
      // A mask, since the compiler would turn a second choice on one comparison into a branch.
      const std::int64_t rival = times[node ^ 1];
      winner ^= (winner ^ ids[node ^ 1]) & static_cast<int>((rival - time) >> 63);
      time = std::min(time, rival);
    }
  }

 private:
  static constexpr std::int64_t absent = 2 * never.count();
  static constexpr int nobody = -1;

  [[gnu::noinline]] void grow(int id) {
    const std::size_t leaves = std::exchange(leaves_, std::bit_ceil(std::size_t(id) + 1));
    const std::vector<std::int64_t> times = std::exchange(times_, std::vector(2 * leaves_, absent));
    times_[0] = times[0];
    ids_.assign(2 * leaves_, nobody);
    for (std::size_t leaf = 0; leaf < leaves; ++leaf) push(static_cast<int>(leaf), SimTime{times[leaves + leaf]});
  }

  std::size_t leaves_ = 1;
  /// The root is node 1. Node 0, above it, beats every time and so ends every climb.
  std::vector<std::int64_t> times_{-never.count(), absent};
  std::vector<int> ids_{nobody, nobody};
};

}  // namespace farm
