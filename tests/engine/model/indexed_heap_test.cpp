#include "engine/model/indexed_heap.hpp"

#include <gtest/gtest.h>

#include <map>

#include "engine/model/random.hpp"

namespace farm {
namespace {

TEST(IndexedHeap, AgreesWithAScanAsItGrows) {
  Random random({}, "test");
  IndexedHeap heap;
  std::map<int, SimTime> plain;
  for (int step = 0; step < 2000; ++step) {
    const auto id = static_cast<int>(random.below(1 + step / 20));
    ASSERT_EQ(heap.contains(id), plain.contains(id));
    if (plain.contains(id) && random.below(4) > 0) {
      heap.erase(id);
      plain.erase(id);
    } else {
      heap.push(id, plain[id] = step % 9 == 0 ? never : SimTime{random.below(200) - 100});
    }
    SimTime earliest = never;
    for (const auto& [other, time] : plain) earliest = std::min(earliest, time);
    ASSERT_EQ(heap.empty(), plain.empty());
    ASSERT_EQ(heap.earliest(), earliest);
    ASSERT_TRUE(plain.empty() || plain.at(heap.top().id) == earliest);
  }
}

}  // namespace
}  // namespace farm
