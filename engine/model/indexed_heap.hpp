#pragma once

#include <algorithm>
#include <bit>
#include <utility>
#include <vector>

#include "engine/model/units.hpp"

namespace farm {

/// Small non-negative ids by time, earliest first. Any id can be removed; every change is O(log of the largest id).
///
/// It is a tournament tree with a leaf for each id. A change climbs a path that is known in advance, with no branch to
/// mispredict, which makes it more than twice as quick as sifting. Equal times come in no stated order.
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
    replay(id, time.count());
  }
  void erase(int id) { replay(id, absent); }

 private:
  static constexpr std::int64_t absent = 2 * never.count();
  static constexpr int nobody = -1;

  /// Sets a leaf, and plays its matches again up to the root.
  void replay(int id, std::int64_t time) {
    std::int64_t* const times = times_.data();
    int* const ids = ids_.data();
    for (std::size_t node = leaves_ + id; node > 0; node /= 2) {
      times[node] = time;
      ids[node] = id;
      // A mask, since the compiler would turn a second choice on one comparison into a branch.
      const std::int64_t rival = times[node ^ 1];
      id ^= (id ^ ids[node ^ 1]) & static_cast<int>((rival - time) >> 63);
      time = std::min(time, rival);
    }
  }

  /// The old tree becomes the leftmost part of the new one, level by level.
  [[gnu::noinline]] void grow(int id) {
    const std::size_t leaves = std::exchange(leaves_, std::bit_ceil(std::size_t(id) + 1));
    const std::vector<std::int64_t> times = std::exchange(times_, std::vector(2 * leaves_, absent));
    const std::vector<int> ids = std::exchange(ids_, std::vector(2 * leaves_, nobody));
    for (std::size_t from = leaves, to = leaves_; from > 0; from /= 2, to /= 2) {
      std::copy_n(&times[from], from, &times_[to]);
      std::copy_n(&ids[from], from, &ids_[to]);
    }
    replay(0, times_[leaves_]);
  }

  std::size_t leaves_ = 1;
  std::vector<std::int64_t> times_{absent, absent};  ///< The root is node 1.
  std::vector<int> ids_{nobody, nobody};
};

}  // namespace farm
